"""Putting the page's files and contents into one document."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import Any

# Later scripts use what earlier ones declare.
_SCRIPTS = ("elements.js", "layout.js", "graph.js", "views.js", "app.js")


def build_page(contents: dict[str, Any]) -> str:
    style, script = _read("style.css"), "\n".join(map(_read, _SCRIPTS))
    # Only this very style and script may run, nothing may be fetched, and no text becomes markup.
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    data = json.dumps(contents, separators=(",", ":")).replace("<", "\\u003c")
    template = Template(_read("page.html"))
    return template.substitute(policy=policy, style=style, data=data, script=script)


def _read(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
