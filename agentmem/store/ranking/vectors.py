"""The cache of embeddings."""

from collections.abc import Iterable

from agentmem.base.host import Host
from agentmem.store.memory import Memory


def forget(host: Host, memories: Iterable[Memory]) -> None:
    """Erase the vectors of `memories`. Ranking by words keeps none."""
