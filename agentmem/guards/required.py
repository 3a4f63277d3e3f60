"""Read the guards that require a command."""

from agentmem.guards.active import is_in_force
from agentmem.store.memory import Memory
from agentmem.store.store import Store, with_cache_recovery


@with_cache_recovery
def requirements(store: Store) -> list[Memory]:
    """Return the guards in force that require a command.

    They come from the index, which the hook after a tool call has open anyway.
    """
    found = store.index.select(
        "INDEXED BY by_guard WHERE guard IS NOT NULL AND "
        "(SELECT json_extract(memory, ?) FROM texts t WHERE t.row = m.row) IS NOT NULL",
        (f"$[{Memory._fields.index('requires')}]",),
    )
    return sorted(filter(is_in_force, found.values()), key=lambda guard: guard.id)
