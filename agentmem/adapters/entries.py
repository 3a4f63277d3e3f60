"""What an adapter asks of the installer: entries that files should hold. Nothing here writes.

Five kinds of entry cover every agent:

    Value      one key in a config file            the server entry
    Item       one item of a list in a config file a hook, a permission
    Companion  a key that the file needs beside ours   "version": 1
    OwnFile    a file that is wholly ours          a plugin, a slash command
    Block      marked lines in the person's text   a fallback rule

Each has a `role`, a `path` and a `place`. Agents share an entry when its `place` is the same.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from agentmem.adapters.command_lines import NAME, hook_lines, parse_server
from agentmem.base.host import Host

InstallScope = Literal["user", "project"]
ConfigFormat = Literal["json", "jsonc", "toml", "yaml"]
Role = Literal["server", "hooks", "permission", "rule", "slash-command"]
Oddity = Literal["a comment", "a trailing comma", "a BOM"]
Key = tuple[str, ...]
ConfigSchema = Mapping[str, Any]

STRICT: tuple[Oddity, ...] = ("a comment", "a trailing comma")

# In a comment of every text file that is wholly ours.
MARK = "Written by agentmem. `agentmem clean` removes it."
BLOCK_START = "<!-- agentmem:rule:start -->"
BLOCK_END = "<!-- agentmem:rule:end -->"
# Lists in a server entry that the person may add to.
_SETS = ("env_vars", "omit_tools_from", "autoApprove")


class Target(NamedTuple):
    """What is being wired."""

    host: Host
    scope: InstallScope
    root: Path  # the project's root; at user scope only trust depends on it
    executable: str = NAME  # an absolute path; project scope ignores it
    mcp: bool = True
    hooks: bool = True
    allow_tools: bool = False

    @property
    def program(self) -> str:
        """Project files are committed, so they name no path."""
        return self.executable if self.scope == "user" else NAME

    def folder(self, user: Path, project: str) -> Path:
        return user if self.scope == "user" else self.root / project


class ConfigFile(NamedTuple):
    path: Path
    # "jsonc" where the agent is known to accept comments.
    format: ConfigFormat = "json"
    # The agent's own lock: a folder, taken with mkdir and held around a read and its write.
    lock: Path | None = None
    # Create it with mode 0600, as the agent would.
    private: bool = False
    # What is known to make the agent drop the whole file.
    rejects: tuple[Oddity, ...] = ()


# A config file's data; {} when it is missing or broken. The parsers live in the installer.
ConfigReader = Callable[[ConfigFile], Mapping[str, Any]]


class KeyEntry(NamedTuple):
    """`value` belongs at `key`. Missing tables above it are created."""

    role: Role
    file: ConfigFile
    key: Key
    value: dict[str, Any]
    schema: ConfigSchema
    # Keys of `value` that are only a start: what the person changes there stays.
    adjustable: tuple[str, ...] = ()

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def place(self) -> tuple[object, ...]:
        return self.path, self.key

    def owns(self, found: object) -> bool:
        """Whether what is at `key` is ours. If not, it must be reported and left alone."""
        return bool(parse_server(found) if self.role == "server" else any(hook_lines(found)))

    def merged(self, found: Mapping[str, Any]) -> dict[str, Any]:
        """What an entry of ours should become: up to date, with the person's additions."""
        result = dict(found)
        for key, ours in self.value.items():
            theirs = found.get(key)
            if key in self.adjustable and key in found:
                continue
            if isinstance(ours, dict) and isinstance(theirs, dict):
                result[key] = {**theirs, **ours}
            elif key in _SETS and isinstance(theirs, list):
                result[key] = [*theirs, *(name for name in ours if name not in theirs)]
            else:
                result[key] = ours
        if call := parse_server(found):  # flags such as `--tools all`
            words = "args" if "args" in self.value else "command"
            result[words] = [*self.value[words], *call.words[1:]]
        return result


class ListEntry(NamedTuple):
    """`value` belongs in the list at `key`, once. Append it: Codex trusts hooks by position.

    A `grouped` item is `{"matcher": …, "hooks": [handler]}`. The person may add handlers to that
    inner list, so `owns` is then asked of each handler, and a group goes only with its last one.
    """

    role: Role
    file: ConfigFile
    key: Key
    value: Any
    schema: ConfigSchema
    grouped: bool = False

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def place(self) -> tuple[object, ...]:
        return self.path, self.key

    def owns(self, found: object) -> bool:
        """Whether an item (or a group's handler) is ours, under any path or spelling."""
        return any(hook_lines(found)) if self.role == "hooks" else bool(found == self.value)


class RequiredKey(NamedTuple):
    """Set `key` only if it is absent. Remove it only if we set it and nothing else is left."""

    role: Role
    file: ConfigFile
    key: Key
    value: Any

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def place(self) -> tuple[object, ...]:
        return self.path, self.key


class ManagedFile(NamedTuple):
    """A whole file, written as UTF-8 with exactly this text."""

    role: Role
    path: Path
    text: str
    # Given when the text is JSON, which has no comment to hold the mark.
    schema: ConfigSchema | None = None

    @property
    def place(self) -> tuple[object, ...]:
        return (self.path,)

    def owns(self, found: str) -> bool:
        """Whether the text of a file at `path` is ours. If not, report it and leave it alone."""
        if self.schema is None:
            return MARK in found
        import json

        try:
            return any(hook_lines(json.loads(found)))
        except (ValueError, RecursionError):  # damaged, but still recognisably ours
            return f"{NAME}' hook " in found or f'"{NAME} hook ' in found


class BlockEntry(NamedTuple):
    """`text` belongs between a `start` line and an `end` line, in a file that others write too."""

    role: Role
    path: Path
    text: str  # ends with a newline, and holds neither marker
    start: str = BLOCK_START
    end: str = BLOCK_END

    @property
    def place(self) -> tuple[object, ...]:
        return self.path, self.start


ConfigEntry = KeyEntry | ListEntry | RequiredKey | ManagedFile | BlockEntry


class Obstacle(NamedTuple):
    """Something in the agent that keeps our wiring from running. Only the person may change it."""

    detail: str
    step: str
