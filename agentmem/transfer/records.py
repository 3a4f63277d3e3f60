"""The items that every format's reader yields, and the definition of a format."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import AgentmemError
from agentmem.base.secrets import redact
from agentmem.base.text import one_line
from agentmem.rules.decisions import DecisionRecord
from agentmem.store.memory import TYPES, Fields
from agentmem.store.store import Store
from agentmem.transfer.source_files import SourceFiles


class ImportRecord(NamedTuple):
    """One memory, as read from a source."""

    # Its name in the source. A later import recognises it by this, unless it has an `id`.
    key: str
    fields: Fields
    # Other names that the source's links may use for it.
    aliases: tuple[str, ...] = ()
    scope: str = "local"
    id: str | None = None
    # The whole memory file, if a person wrote comments or keys of their own into it.
    file: str | None = None
    # Problems in the source that did not prevent reading it.
    warnings: tuple[str, ...] = ()
    # The bytes of `file`, if it is not Unicode.
    file_bytes: bytes = b""
    # A document, unlike one memory, is split at its headings when it is long.
    is_document: bool = False
    # Set for a decision record, whose status each of its sections keeps.
    decision: DecisionRecord | None = None


class Relation(NamedTuple):
    """A link between two records, by their names in the source."""

    source: str
    type: str
    target: str


class Skipped(NamedTuple):
    """An item that was not imported, and why. The field names are JSON keys."""

    item: str
    reason: str
    code: str

    @classmethod
    def because(cls, item: str, reason: str, code: str) -> "Skipped":
        return cls(safe_excerpt(item, 160), safe_excerpt(reason, 400), code)

    @classmethod
    def failed(cls, item: str, error: AgentmemError) -> "Skipped":
        return cls.because(item, f"{error.cause}. {error.hint}", error.code)


ImportItem = ImportRecord | Relation | Skipped


class ImportFormat(NamedTuple):
    """How to find, recognise and read one tool's memories."""

    name: str
    read: Callable[[SourceFiles, Store], Iterable[ImportItem]]
    recognises: Callable[[SourceFiles], bool]
    # The paths where the tool would keep this project's memories.
    places: Callable[[Store], Iterable[Path]] = lambda store: ()
    # Maps a path, which may be the tool's whole folder, to the file or folder to read.
    start: Callable[[Path], Path] = lambda path: path


def safe_excerpt(text: str, most: int) -> str:
    """Return a source's text as one redacted line of limited length, safe to print.

    Redaction comes first, since a truncated secret would not be recognised.
    """
    return one_line(redact(one_line(redact(text))), most)


def or_skipped(name: str, items: Iterable[ImportItem]) -> Iterator[ImportItem]:
    """Yield all the items of one record, or a single `Skipped` if reading it fails."""
    try:
        yield from list(items)
    except AgentmemError as error:
        yield Skipped.failed(name, error)


def type_and_tags(kind: str, meanings: dict[str, str], tags: Iterable[str] = ()) -> Fields:
    """Return the `type` and `tags` fields for another tool's type name.

    A name that is not one of our types is mapped through `meanings`, and kept as a tag.
    """
    word = kind.strip().lower()
    if word in TYPES:
        return {"type": word, "tags": list(tags)}
    return {"type": meanings.get(word, "note"), "tags": [*tags, kind]}
