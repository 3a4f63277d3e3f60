"""The versions that `scripts/prepare` installs. The tests check them, and the docs cite them."""

VERSIONS = {"vscode": "1.139.1", "cline": "3.0.76"}
