"""An agent's own deny rules, in a neutral form."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from agentmem.adapters.places import ConfigFile, ConfigReader, Key, Target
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


class Denial(NamedTuple):
    """One deny rule. Its `pattern` is written as in Claude Code's rules, with `*` for any text."""

    # Empty for a rule about anything else.
    action: Literal["", "run", "read", "edit", "call"]
    pattern: str
    # As the file has it.
    rule: str
    path: Path
    # Whether the file is one person's own, though it is about a project.
    is_personal: bool = False
    # Why it does not hold as it reads, if it does not.
    exception: str = ""


# The tools in the rules of Claude Code, Qwen Code, Gemini CLI and Cursor.
_ACTIONS: dict[str, Literal["run", "read", "edit"]] = {
    **dict.fromkeys(("Bash", "Shell", "ShellTool", "run_shell_command"), "run"),
    **dict.fromkeys(("Read", "ReadFile", "read_file"), "read"),
    **dict.fromkeys(("Edit", "Write", "MultiEdit", "WriteFile", "write_file", "edit"), "edit"),
}


def listed_denials(
    target: Target, read: ConfigReader, file: ConfigFile, key: Key = ("permissions", "deny")
) -> Iterator[Denial]:
    """Yield the rules such as `Bash(git push *)` of one file. A path starts at `~` or the root."""
    rules = text_list(read(file), *key)
    excepted = {rule.partition("(")[0] for rule in rules if "(!" in rule}
    for rule in (rule.strip() for rule in rules if "(!" not in rule):
        tool, _, pattern = rule.removesuffix(")").partition("(")
        denial = Denial(_ACTIONS.get(tool, ""), pattern.strip(), rule, file.path)
        if rule.startswith("mcp__") and not pattern:
            denial = denial._replace(action="call", pattern=rule)
        elif denial.action in ("read", "edit") and pattern:
            denial = denial._replace(pattern=_as_glob(target, file, denial.pattern))
        if tool in excepted:
            denial = denial._replace(exception="a rule with `!` takes some of it back")
        yield denial._replace(is_personal=".local." in file.path.name)


def denied_subagents(rules: Iterable[str]) -> list[str]:
    """Return the names in the rules such as `Agent(NAME)`."""
    return [found[1] for rule in rules if (found := re.fullmatch(r"(?:Agent|Task)\((.+)\)", rule))]


def _as_glob(target: Target, file: ConfigFile, pattern: str) -> str:
    """Return a rule's path as a glob that starts at the project's root, at `~`, or at `/`."""
    if pattern.startswith("//"):
        return pattern[1:]
    if pattern.startswith("/"):
        return pattern[1:] if target.project else f"{file.path.parent.as_posix()}{pattern}"
    if pattern.startswith(("~/", "../")):
        return pattern
    relative = _relative(pattern)
    return relative if "/" in relative.rstrip("/") else f"**/{relative}"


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
