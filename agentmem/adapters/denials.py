"""An agent's own rules against reading files, in a neutral form."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from agentmem.adapters.places import ConfigFile, ConfigReader, Target
from agentmem.base.errors import AgentmemError
from agentmem.base.files import read_limited
from agentmem.base.host import Host
from agentmem.base.jsondata import text_list
from agentmem.base.limits import CONFIG_FILE
from agentmem.base.text import decode

_ALL_FILES = ("", "*", "**", "./**", "**/*")


class ReadRules(NamedTuple):
    """Patterns for files below `folder`. The last that matches decides, and `!` allows."""

    folder: Path
    patterns: tuple[str, ...]
    # In a `wildcard`, `*` also crosses folders. A `regex` is searched in a read tool's arguments.
    syntax: Literal["gitignore", "wildcard", "regex"] = "gitignore"


def ignore_file_rules(host: Host, folder: Path, names: Iterable[str]) -> Iterator[ReadRules]:
    """Yield the rules of these ignore files, which start at `~` or at `folder`."""
    for name in names:
        path = host.home / name[2:] if name.startswith("~/") else folder / name
        with suppress(OSError, ValueError, AgentmemError):
            lines = decode(read_limited(path, CONFIG_FILE)).splitlines()
            if patterns := tuple(x for x in lines if x.strip() and not x.startswith("#")):
                yield ReadRules(folder, patterns)


def path_rule(host: Host, folder: Path, pattern: str) -> ReadRules:
    """Return the rule for a glob that is absolute, starts at `~`, or else starts at `folder`."""
    if pattern.startswith("~/"):
        folder, pattern = host.home, pattern[2:]
    while pattern.startswith("../"):
        folder, pattern = folder.parent, pattern[3:]
    # Its fixed part becomes the folder, which may be a link.
    names = (folder / pattern).parts
    typed = range(0 if Path(pattern).anchor else len(folder.parts), len(names))
    fixed = next((at for at in typed if set(names[at]) & set("*?[{")), len(names) - 1)
    return ReadRules(Path(*names[:fixed]), ("/" + "/".join(names[fixed:]),))


def permission_rules(
    target: Target, read: ConfigReader, files: Iterable[ConfigFile], tools: tuple[str, ...]
) -> Iterator[ReadRules]:
    """Yield the rules such as `Read(./.env)`, which Qwen Code and Cursor took from Claude Code."""
    for file in files:
        for kind in ("deny", "ask"):
            relative: list[str] = []
            for pattern in _patterns(text_list(read(file), "permissions", kind), tools):
                if pattern in _ALL_FILES and kind == "ask":  # our tools are asked about too
                    continue
                if pattern.startswith(("/", "~/", "../")):
                    yield from _anchored(target, file, pattern)
                else:
                    relative.append(_relative(pattern))
            if relative:
                yield ReadRules(target.root, tuple(relative))


def _patterns(rules: Iterable[str], tools: tuple[str, ...]) -> Iterator[str]:
    for rule in rules:
        tool, _, pattern = rule.strip().removesuffix(")").partition("(")
        if tool in tools:
            yield pattern.strip()


def _anchored(target: Target, file: ConfigFile, pattern: str) -> Iterator[ReadRules]:
    host = target.host
    if pattern.startswith("//"):
        absolute = pattern[1:]
        if host.system == "windows":
            absolute = re.sub(r"^/(\w)/", lambda drive: f"{drive[1].upper()}:/", absolute)
        yield path_rule(host, target.root, absolute)
        return
    yield path_rule(host, target.root, pattern)
    if pattern.startswith("/"):  # the agents differ on where one slash starts
        for folder in (target.root, file.path.parent):
            yield path_rule(host, folder, pattern[1:])


def _relative(pattern: str) -> str:
    """Return a pattern that starts at the agent's folder as a line of an ignore file."""
    negation, pattern = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    pattern = pattern.removeprefix("./") or "**"
    name = pattern.removesuffix("/**")
    # A single folder's name is denied at any depth.
    return negation + (f"**/{pattern}" if name != pattern and "/" not in name else pattern)
