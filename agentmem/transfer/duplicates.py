"""Detect records that are already in the store, so that a second import adds nothing."""

from collections.abc import Container, Iterable

from agentmem.base.text import one_line, short_hash
from agentmem.store.ids import slug
from agentmem.store.memory import Memory
from agentmem.store.values import first_sentence
from agentmem.store.write.save import is_valid_name
from agentmem.transfer.records import ImportItem, ImportRecord

# The metadata key for the result of `origin_of`. Records from a backup are matched by id instead.
ORIGIN = "imported_from"


class DuplicateFinder:
    """An index of stored memories by id, origin and text.

    Global memories are indexed separately, since promoting to that scope makes a copy.
    """

    def __init__(self, memories: Iterable[Memory]) -> None:
        self._memories: dict[tuple[bool, str, str], Memory] = {}
        for memory in memories:
            self.add(memory)

    def add(self, memory: Memory) -> None:
        keys = {
            "id": memory.id.lower(),
            f"{memory.scope} id": memory.id.lower(),
            "origin": str(memory.metadata.get(ORIGIN)),
            "text": _fingerprint(memory.title, memory.content),
        }
        for kind, key in keys.items():
            self._memories.setdefault((memory.scope == "global", kind, key), memory)

    def find(self, record: ImportRecord, origin: str, namesakes: Container[str]) -> Memory | None:
        """Return the stored memory that a record duplicates, if any.

        An id matches across scopes, since the memory may have been promoted. An id in `namesakes`,
        which the source uses in two scopes, matches only in the record's own scope.
        """
        if record.id:
            kind = f"{record.scope} id" if record.id.lower() in namesakes else "id"
            keys = [(kind, record.id.lower()), (kind, file_name(record.id).lower())]
        else:
            title, content = record.fields.get("title", ""), record.fields.get("content", "")
            keys = [("origin", origin), ("text", _fingerprint(title, content))]
        found = (self._memories.get((record.scope == "global", *key)) for key in keys)
        return next(filter(None, found), None)

    def with_id(self, memory_id: str) -> Memory | None:
        """Return the memory with this id, preferring the project's to a global one."""
        found = (
            self._memories.get((is_global, "id", memory_id.lower())) for is_global in (False, True)
        )
        return next(filter(None, found), None)


def ids_in_both_scopes(items: Iterable[ImportItem]) -> set[str]:
    """Return the ids that the source uses for both a local and a team memory.

    That happens when a teammate chooses the same title on the same day.
    """
    scoped_ids = {
        (item.scope, item.id.lower())
        for item in items
        if isinstance(item, ImportRecord) and item.id
    }
    return {name for scope, name in scoped_ids if scope == "local" and ("team", name) in scoped_ids}


def origin_of(format_name: str, place: str, key: str) -> str:
    """Identify a record by its format, source path and key.

    The path is included because two folders can use one key, and is hashed because the memory may
    later be shared with the team.
    """
    return f"{format_name}:{key}@{short_hash(place)[:6]}"


def file_name(memory_id: str) -> str:
    """Return the id, or a safe substitute if it is not a valid file name on every OS."""
    if is_valid_name(memory_id):
        return memory_id
    return f"{slug(memory_id)}-{short_hash(memory_id)[:6]}"


def _fingerprint(title: str, content: str) -> str:
    return short_hash(f"{one_line(title) or first_sentence(content)}\n{content}")
