"""Erase memories from the store and from every log that names them."""

from collections.abc import Sequence

from agentmem.store import activity
from agentmem.store.store import Store
from agentmem.store.write import delete


def purge(store: Store, refs: Sequence[str]) -> list[str]:
    """Erase memories, live or deleted, with every copy that agentmem keeps, and return their ids.

    An id reveals its memory's title, so each log that records ids must be cleared here.
    """
    # Slow to import, and only needed here.
    from agentmem.capture import log as capture_log
    from agentmem.report import saved
    from agentmem.state import sessions

    ids = delete.erase(store, refs)
    capture_log.forget(store, ids)
    activity.forget(store, ids)
    sessions.forget(store.host, ids)
    saved.forget(store.host, ids)
    return ids
