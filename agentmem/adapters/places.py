"""The records with which an agent says where it keeps each kind of item, and in what format.

An agent lists every place that it may read. Those that are `in_use` are written to. The others are
only searched and cleaned, as when the person has since moved to another of the agent's files.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from agentmem.adapters import schemas
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.schemas import ConfigSchema
from agentmem.adapters.servers.dialect import Dialect
from agentmem.base.host import Host

InstallScope = Literal["user", "project"]
ConfigFormat = Literal["json", "jsonc", "toml", "yaml"]
JsonExtension = Literal["a comment", "a trailing comma", "a BOM"]
Key = tuple[str, ...]
SkillState = Literal["on", "manual", "off"]

# What a strict JSON parser rejects.
STRICT: tuple[JsonExtension, ...] = ("a comment", "a trailing comma")


class Target(NamedTuple):
    """A machine and a scope, whose files are read or changed."""

    host: Host
    scope: InstallScope
    root: Path  # the project's root; at user scope only trust and settings depend on it
    executable: str = NAME  # an absolute path; project scope ignores it

    @property
    def program(self) -> str:
        """The command that entries call. Project files are committed, so they name no path."""
        return self.executable if self.scope == "user" else NAME

    @property
    def project(self) -> Path | None:
        """The folder that its files must stay inside, at project scope."""
        return self.root if self.scope == "project" else None

    def at(self, scope: InstallScope) -> "Target":
        return self._replace(scope=scope)

    def folder(self, user: Path, project: str) -> Path:
        """Return `user` at user scope, or else the folder `project` in the project's root."""
        return user if self.scope == "user" else self.root / project


class AgentFolder(NamedTuple):
    """An agent's own folder: `name` in the home folder, unless `variable` moves it."""

    name: str
    variable: str = ""
    # Its name in a project, if that is another.
    in_project: str = ""

    def home(self, host: Host) -> Path:
        return host.path_from(self.variable) or host.home / self.name

    def at(self, target: Target) -> Path:
        """Return the folder at the target's scope."""
        return target.folder(self.home(target.host), self.in_project or self.name)


class ConfigFile(NamedTuple):
    """A config file of an agent, and how it must be written."""

    path: Path
    # "jsonc" where the agent is known to accept comments.
    format: ConfigFormat = "json"
    # The agent's own lock: a folder, taken with mkdir and held around a read and its write.
    lock: Path | None = None
    # Create it with mode 0600, as the agent would.
    private: bool = False
    # Syntax that is known to make the agent ignore the whole file.
    rejects: tuple[JsonExtension, ...] = ()
    # This edit writes a secret, so other users lose their access to a file that exists already.
    gets_secret: bool = False

    @property
    def syntax(self) -> str:
        """The editor that reads it. Comments are kept even where the agent may reject them."""
        return "jsonc" if self.format == "json" else self.format


# A config file's data; {} when it is missing or broken. The parsers live in the installer.
ConfigReader = Callable[[ConfigFile], Mapping[str, Any]]


class ServerPlace(NamedTuple):
    """A table of MCP servers, by name."""

    file: ConfigFile
    key: Key = ("mcpServers",)
    in_use: bool = True
    # How the agent reads this table, if it is in another agent's file.
    borrowed: Dialect | None = None


class HookPlace(NamedTuple):
    """Where hooks are written. The agent's `HookProtocol` gives what is written there."""

    file: ConfigFile
    # lists: a table with a list for each event, which the person's hooks share.
    # table: such a table that is only ours.  file: a JSON file of ours that holds one.
    # plugin: a script that the agent loads.  launcher: a script that our hook lines call.
    layout: Literal["lists", "table", "file", "plugin", "launcher"] = "lists"
    key: Key = ("hooks",)
    # Of one list item, or of the whole table or file.
    schema: ConfigSchema = schemas.GROUP
    # The top-level keys that the file must have.
    required: Mapping[str, Any] = {}
    in_use: bool = True


class InstructionPlace(NamedTuple):
    """Where instructions are added: a block in the file `path`, or a file in the folder `path`."""

    path: Path
    layout: Literal["block", "file"] = "block"
    front_matter: str = ""
    # Ends the name of a file, after the item's own name.
    suffix: str = ".md"
    in_use: bool = True


class Approval(NamedTuple):
    """A setting that lets the model call our tools without asking."""

    file: ConfigFile
    key: Key
    value: Any
    # `value` is an item of the list at `key`, the value at `key`, or the file's whole text.
    layout: Literal["item", "key", "file"] = "item"
    # False for the approval of `memory_read` alone.
    all_tools: bool = False


# A session starts with an index of titles, and the model opens a memory with this tool.
READ_TOOL = "memory_read"
# For clients that approve tools only by name. A test compares this with the server's core set.
CORE_TOOLS = (
    *("memory_list", "memory_search", "memory_read", "memory_write", "memory_update"),
    *("memory_delete", "memory_promote", "memory_handoff", "memory_link"),
    *("code_context", "code_symbol", "code_graph"),
)
ALLOW_LIST = ("permissions", "allow")


def allow_rule(file: ConfigFile, rule: str = f"mcp__{NAME}__{READ_TOOL}") -> Approval:
    """Return the tool's item in `permissions.allow`, by default as Claude Code writes it."""
    return Approval(file, ALLOW_LIST, rule)


class Switch(NamedTuple):
    """A setting that switches something: an item of the list at `key`, or the value there."""

    file: ConfigFile
    key: Key
    value: Any
    is_list_item: bool = True
    # For a skill: the name, wildcard or path that it is for, and what it makes of the skill.
    pattern: str = ""
    state: SkillState = "off"


_Place = TypeVar("_Place", ServerPlace, InstructionPlace)


def only_first_in_use(places: Iterable[_Place]) -> list[_Place]:
    return [place._replace(in_use=at == 0) for at, place in enumerate(places)]


def existing_first(*candidates: Path) -> list[Path]:
    """Sort existing files first, so that we edit the one that the user already has."""
    return sorted(candidates, key=lambda path: not path.is_file())


def builds_in_use(usual: Path, sandboxed: Sequence[Path]) -> dict[Path, bool]:
    """Map the config folder of each build of an app to whether it is in use.

    `sandboxed` are those of its Flatpak and Snap builds. Beside them, `usual` must exist to count.
    """
    return {usual: usual.exists() or not sandboxed, **dict.fromkeys(sandboxed, True)}
