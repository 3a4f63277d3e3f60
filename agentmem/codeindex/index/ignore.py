"""Which paths stay out of the index."""

import os
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import AgentmemError
from agentmem.base.files import read_limited
from agentmem.base.gitignore import ignore_patterns
from agentmem.base.host import Host
from agentmem.base.limits import MIB, Limit
from agentmem.base.text import decode
from agentmem.project.checkout import checkout_at, find_checkout
from agentmem.project.ignored import exclude_files

# In one folder, the later file outranks the earlier.
IGNORE_FILES = (".gitignore", ".agentmemignore")
# Any ignore file can override one of these with `!`.
_DEFAULTS = """
    node_modules/ .venv/ __pycache__/ .mypy_cache/ .pytest_cache/ .ruff_cache/ .tox/
    *.lock package-lock.json pnpm-lock.yaml go.sum *.min.js *.min.css *.map *.svg
    *.env .env.* .envrc .netrc .npmrc .pypirc *.pem *.key id_rsa id_ecdsa id_ed25519
    CLAUDE.local.md AGENTS.override.md settings.local.json
"""
_IGNORE_FILE = Limit("ignore file", MIB, "1 MiB")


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
        ignored = ignore_patterns(rules.text).decide(rules.lead + path[rules.skip :])
        if ignored is not None:
            return ignored
    return False


def outer_rules(host: Host, root: Path) -> Chain:
    """Return the defaults, git's global and local excludes, and the ignore files above `root`."""
    chain = [Rules("\n".join(_DEFAULTS.split()))]
    if checkout := find_checkout(root):
        above = [folder for folder in root.parents if folder.is_relative_to(checkout.root)]
        files = [
            *((file, checkout.root) for file in exclude_files(host, checkout)),
            *((folder / name, folder) for folder in reversed(above) for name in IGNORE_FILES),
        ]
        for file, folder in files:
            lead = "".join(f"{part}/" for part in root.relative_to(folder).parts)
            chain.append(Rules(read_rules(str(file)), lead=lead))
    return tuple(rules for rules in reversed(chain) if rules.text)


def inner_rules(host: Host, folder: Path, prefix: str) -> Chain:
    """Return git's excludes for a repository that lies at `prefix` inside the project."""
    checkout = checkout_at(folder)
    files = exclude_files(host, checkout) if checkout else []
    return tuple(Rules(read_rules(str(file)), len(prefix)) for file in reversed(files))


def read_rules(path: str) -> str:
    """Return an ignore file's text, or nothing if it cannot be read."""
    try:  # like git, follow no link to an ignore file
        return "" if os.path.islink(path) else decode(read_limited(path, _IGNORE_FILE))
    except (OSError, AgentmemError):
        return ""
