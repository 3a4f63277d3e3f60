"""Telling whether a record is already in the store, so that a second import adds nothing."""

from collections.abc import Container, Iterable

from agentmem.base.text import one_line, short_hash
from agentmem.store.ids import slug
from agentmem.store.memory import Memory
from agentmem.store.values import first_sentence
from agentmem.store.write.save import is_valid_name
from agentmem.transfer.records import ImportItem, ImportRecord

# The metadata key that holds `origin_of`. A backup's records need none: they keep their ids.
ORIGIN = "imported_from"


class DuplicateFinder:
    """The global scope is apart from the rest, since promoting to it makes a copy."""

    def __init__(self, memories: Iterable[Memory]) -> None:
        self._memories: dict[tuple[bool, str, str], Memory] = {}
        for memory in memories:
            self.add(memory)

    def add(self, memory: Memory) -> None:
        marks = {
            "id": memory.id.lower(),
            f"{memory.scope} id": memory.id.lower(),
            "origin": str(memory.metadata.get(ORIGIN)),
            "text": _fingerprint(memory.title, memory.content),
        }
        for kind, mark in marks.items():
            self._memories.setdefault((memory.scope == "global", kind, mark), memory)

    def find(self, record: ImportRecord, origin: str, namesakes: Container[str]) -> Memory | None:
        """An id counts in any scope, as it may have been promoted, unless it is in `namesakes`."""
        if record.id:
            kind = f"{record.scope} id" if record.id.lower() in namesakes else "id"
            marks = [(kind, record.id.lower()), (kind, file_name(record.id).lower())]
        else:
            title, content = record.fields.get("title", ""), record.fields.get("content", "")
            marks = [("origin", origin), ("text", _fingerprint(title, content))]
        found = (self._memories.get((record.scope == "global", *mark)) for mark in marks)
        return next(filter(None, found), None)

    def with_id(self, memory_id: str) -> Memory | None:
        found = (self._memories.get((apart, "id", memory_id.lower())) for apart in (False, True))
        return next(filter(None, found), None)


def namesakes_in(items: Iterable[ImportItem]) -> set[str]:
    """The ids of both a local and a team memory: a teammate can choose a title on the same day."""
    held = {
        (item.scope, item.id.lower())
        for item in items
        if isinstance(item, ImportRecord) and item.id
    }
    return {name for scope, name in held if scope == "local" and ("team", name) in held}


def origin_of(format_name: str, place: str, key: str) -> str:
    """Two folders can use one key. The place is hashed, since the team may come to see this."""
    return f"{format_name}:{key}@{short_hash(place)[:6]}"


def file_name(memory_id: str) -> str:
    """The id itself, unless some OS would not take it as a file's name."""
    if is_valid_name(memory_id):
        return memory_id
    return f"{slug(memory_id)}-{short_hash(memory_id)[:6]}"


def _fingerprint(title: str, content: str) -> str:
    return short_hash(f"{one_line(title) or first_sentence(content)}\n{content}")
