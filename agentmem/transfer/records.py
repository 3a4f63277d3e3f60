"""What every reader makes of its format, and what a format is."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import AgentmemError
from agentmem.base.secrets import redact
from agentmem.base.text import one_line
from agentmem.store.memory import TYPES, Fields
from agentmem.store.store import Store
from agentmem.transfer.source_files import SourceFiles


class ImportRecord(NamedTuple):
    # Its name in the source. A second import knows it by this, unless it brings an `id`.
    key: str
    fields: Fields
    # Other names that the source's links may use for it.
    aliases: tuple[str, ...] = ()
    scope: str = "local"
    id: str | None = None
    # The whole memory file, if a person wrote comments or keys of their own into it.
    file: str | None = None
    # What could not be read as it was written.
    warnings: tuple[str, ...] = ()


class Relation(NamedTuple):
    source: str
    type: str
    target: str


class Skipped(NamedTuple):
    item: str
    reason: str
    code: str

    @classmethod
    def because(cls, item: str, reason: str, code: str) -> "Skipped":
        return cls(shown(item, 160), shown(reason, 400), code)

    @classmethod
    def failed(cls, item: str, error: AgentmemError) -> "Skipped":
        return cls.because(item, f"{error.cause}. {error.hint}", error.code)


ImportItem = ImportRecord | Relation | Skipped


class ImportFormat(NamedTuple):
    name: str
    read: Callable[[SourceFiles, Store], Iterable[ImportItem]]
    recognises: Callable[[SourceFiles], bool]
    # Where the tool would keep the memories of the store's project.
    places: Callable[[Store], Iterable[Path]] = lambda store: ()
    # Where to read, given a path that may be the tool's whole folder.
    start: Callable[[Path], Path] = lambda path: path


def shown(text: str, most: int) -> str:
    """A source's text, fit to print. Secrets go first, since a cut one is not recognised."""
    return one_line(redact(one_line(redact(text))), most)


def or_skipped(name: str, items: Iterable[ImportItem]) -> Iterator[ImportItem]:
    """What one record yields as it is read, or else why it could not be."""
    try:
        yield from list(items)
    except AgentmemError as error:
        yield Skipped.failed(name, error)


def typed(kind: str, meanings: dict[str, str], tags: Iterable[str] = ()) -> Fields:
    """Our nearest type for another tool's. Its own word stays, as a tag."""
    word = kind.strip().lower()
    if word in TYPES:
        return {"type": word, "tags": list(tags)}
    return {"type": meanings.get(word, "note"), "tags": [*tags, kind]}
