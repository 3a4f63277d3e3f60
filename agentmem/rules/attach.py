"""Let a store read the sources. Hooks import this, so the rest is imported only when one is on."""

from collections.abc import Sequence

from agentmem.base.settings import SOURCES_ENABLED
from agentmem.store.index.database import AgentFiles
from agentmem.store.store import Store


def with_sources(store: Store, agent: str = "") -> Store:
    """Give the store the `linked` scope, less what `agent` loads by itself, and return it."""

    def link(reader: Store, paths: Sequence[str]) -> AgentFiles | None:
        if not reader.settings.get(SOURCES_ENABLED):
            return None
        from agentmem.rules import catalog

        return catalog.link(reader, paths, agent)

    store.sources = link
    return store
