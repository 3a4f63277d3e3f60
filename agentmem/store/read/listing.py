"""One page of memories, as `list` and `memory_list` show it."""

from typing import Any, NamedTuple

from agentmem.store.context.handoffs import latest_handoff
from agentmem.store.memory import Memory
from agentmem.store.store import Filter, Store


class Listing(NamedTuple):
    memories: list[Memory]
    total: int
    offset: int

    @property
    def more(self) -> int:
        return max(0, self.total - self.offset - len(self.memories))

    def to_json(self) -> dict[str, Any]:
        return {"memories": [memory.to_json() for memory in self.memories], "total": self.total}


def listing(
    store: Store, wanted: Filter, *, limit: int | None, offset: int = 0, stale: bool = False
) -> Listing:
    """The latest handoff, then newest first. `stale` keeps only stale or changed memories."""
    handoff = latest_handoff(store)
    wanted = wanted._replace(first=handoff.id if handoff else "")
    if not stale:
        page = store.memories(wanted, limit=limit, offset=offset)
        return Listing(page, store.count(wanted), offset)
    linked = (store.annotate(memory) for memory in store.stored(wanted) if memory.files)
    matches = [memory for memory in linked if memory.stale_flags]
    return Listing(matches[offset:][:limit], len(matches), offset)
