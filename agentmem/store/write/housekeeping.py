"""Clear old trash and unused caches in passing, so that nobody has to run `gc` for them."""

from contextlib import suppress

from agentmem.base import caches
from agentmem.store.store import Store
from agentmem.store.write import trash

# This runs inside a write or a hook, so one call does only so much. The next goes on.
_MOST_ERASED = 100


def clear_in_passing(store: Store) -> None:
    """Erase some of what is past its time. It takes no lock, and never fails."""
    caches.clear_unused(store.host, keep=store.cache_path)
    with suppress(OSError):
        old = trash.old_versions(store)
        if old and not store.settings.doubt:
            for item in old[:_MOST_ERASED]:
                item.path.unlink(missing_ok=True)
