"""The base class of entries."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from agentmem.adapters.command_lines import NAME
from agentmem.adapters.places import ConfigFile
from agentmem.adapters.schemas import ConfigSchema
from agentmem.base.errors import Invalid, Refused
from agentmem.base.validation import schema_problem
from agentmem.installer.pending_files import PendingFile, PendingFiles
from agentmem.installer.receipt import Owned

Kind = Literal[
    "servers",
    "skills",
    "instructions",
    "subagents",
    "commands",
    "denials",
    "hooks",
    "approvals",
    "settings",
]
# An entry's file, with links resolved, and what tells it from the others there.
Place = tuple[object, ...]
_WIRING = Owned(NAME)


@dataclass(kw_only=True)
class Entry(ABC):
    """One thing that an item adds to one of an agent's files. It finds, puts and removes itself."""

    kind: Kind
    path: Path
    # What a message calls it, such as "the server". One without a title is never reported.
    title: str = ""
    # False in a place that the agent may read, but that is not the one to write to.
    in_use: bool = True
    # Who writes it. By default it is part of agentmem's own wiring.
    by: Owned = _WIRING
    # If set, a file that cannot take the entry gets this note, and the rest of the job goes on.
    if_left_out: str = ""
    # True if the person may have written the very same, so that it needs other signs of an install.
    could_be_the_persons: bool = False

    @abstractmethod
    def find(self, files: PendingFiles) -> list[Any]:
        """Return what the file holds of this entry, up to date or not. Several are duplicates."""

    @abstractmethod
    def put(self, files: PendingFiles) -> None:
        """Add the entry, or bring it up to date."""

    @abstractmethod
    def remove(self, files: PendingFiles) -> None:
        """Take the entry out. Call `remove_entries`, which also tidies the file."""

    @property
    def is_wiring(self) -> bool:
        return self.by.owner == NAME

    @property
    def config(self) -> ConfigFile | None:
        """Its file, if the agent parses that as a config file."""
        return None

    def is_taken(self, files: PendingFiles) -> bool:
        """Return whether something that is not ours stands in its place."""
        return False

    def open(self, files: PendingFiles) -> PendingFile:
        return files.open(self.path)

    def place(self, files: PendingFiles) -> Place:
        """Return where it stands. People link one `mcp.json` or `AGENTS.md` into several agents."""
        return (files.real(self.path),)

    def parts(self, found: list[Any] | None = None) -> list[str]:
        """Name what `found` holds, or else what the entry should hold. Hooks name their events."""
        if not self.title:
            return []
        return [self.title] if found is None else [self.title for _ in found]

    def describe(self, parts: Sequence[str]) -> str:
        """Return what a message calls these of its parts."""
        return ", ".join(parts)


def may_hold_ours(file: PendingFile) -> bool:
    """Whether the file contains our name. If not, it is never parsed, so it may be invalid."""
    return NAME in file.text


def check_schema(file: PendingFile, schema: ConfigSchema, value: Any) -> None:
    """Validate our entry against the agent's schema: some drop a whole file for one bad value."""
    if problem := schema_problem(value, schema):
        raise Invalid(
            f"{file.name}: the agent would refuse the agentmem entry: {problem}",
            "Correct or delete that key, then try again.",
        )


def foreign(what: str) -> Refused:
    """Return the error for something that has our name, but that we did not write."""
    return Refused(
        f"{what} is already there, and agentmem did not write it",
        "Rename or remove it, then try again.",
        code="foreign",
    )
