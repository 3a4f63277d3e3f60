"""Which paths stay out of the index."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from agentmem.base.errors import AgentmemError
from agentmem.base.files import read_limited
from agentmem.base.host import Host
from agentmem.base.limits import MIB, Limit
from agentmem.base.text import decode
from agentmem.project.checkout import find_checkout

# In one folder, the later file outranks the earlier.
IGNORE_FILES = (".gitignore", ".agentmemignore")
# Any ignore file can override one of these with `!`.
_DEFAULTS = """
    node_modules/ .venv/ __pycache__/ .mypy_cache/ .pytest_cache/ .ruff_cache/ .tox/
    *.lock package-lock.json pnpm-lock.yaml go.sum *.min.js *.min.css *.map *.svg
    .env .env.* .netrc .npmrc .pypirc *.pem *.key id_rsa id_ecdsa id_ed25519
"""
_IGNORE_FILE = Limit("ignore file", MIB, "1 MiB")
# pathspec's patterns backtrack: a few more wildcards than this would never finish matching.
_MAX_STARS_IN_A_NAME, _MAX_STARS, _MAX_DOUBLE_STARS = 3, 5, 3


class Rules(NamedTuple):
    """One ignore file. A project path is matched against it as `lead + path[skip:]`."""

    text: str
    skip: int = 0
    lead: str = ""


# The first Rules that has a pattern for a path decides.
Chain = tuple[Rules, ...]


def is_ignored(chain: Chain, path: str) -> bool:
    """Whether the rules exclude `path`, which is project-relative and ends in `/` if a folder."""
    for rules in chain:
        ignored = _compiled(rules.text).check_file(rules.lead + path[rules.skip :]).include
        if ignored is not None:
            return ignored
    return False


def outer_rules(host: Host, root: Path) -> Chain:
    """Return the defaults, git's global and local excludes, and the ignore files above `root`."""
    chain = [Rules("\n".join(_DEFAULTS.split()))]
    if checkout := find_checkout(root):
        above = [folder for folder in root.parents if folder.is_relative_to(checkout.root)]
        files = [
            (os.path.realpath(host.xdg_config / "git" / "ignore"), checkout.root),
            (checkout.common_dir / "info" / "exclude", checkout.root),
            *((folder / name, folder) for folder in reversed(above) for name in IGNORE_FILES),
        ]
        for file, folder in files:
            lead = "".join(f"{part}/" for part in root.relative_to(folder).parts)
            chain.append(Rules(read_rules(str(file)), lead=lead))
    return tuple(rules for rules in reversed(chain) if rules.text)


def read_rules(path: str) -> str:
    """Return an ignore file's text, or nothing if it cannot be read."""
    try:  # like git, follow no link to an ignore file
        return "" if os.path.islink(path) else decode(read_limited(path, _IGNORE_FILE))
    except (OSError, AgentmemError):
        return ""


@lru_cache(maxsize=1024)
def _compiled(text: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(filter(_is_usable, text.splitlines()))


def _is_usable(line: str) -> bool:
    names = line.split("/")
    stars = [name.count("*") for name in names if name != "**"]
    if (
        max(stars, default=0) > _MAX_STARS_IN_A_NAME
        or sum(stars) > _MAX_STARS
        or names.count("**") > _MAX_DOUBLE_STARS
    ):
        return False
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):  # git, too, skips a pattern that it cannot read
        return False
    return True
