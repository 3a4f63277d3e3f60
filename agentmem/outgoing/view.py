"""Narrow a store to what one agent's model may be given."""

from collections.abc import Sequence

from agentmem.outgoing.files import ClosedFiles
from agentmem.rules.catalog import with_sources
from agentmem.store.index import linked
from agentmem.store.index.database import AgentFiles
from agentmem.store.store import Store


def for_agent(store: Store, agent: str) -> Store:
    """Make the store show only what `agent` may be given, and return it.

    `agent` is empty for one that is not known.
    """
    link_sources = with_sources(store, agent).sources

    def readable_sources(reader: Store, paths: Sequence[str]) -> AgentFiles | None:
        files = link_sources(reader, paths) if link_sources else None
        return files and files._replace(withheld=_withheld_sections(reader, agent))

    store.sources = readable_sources
    store.reader = agent
    return store


def _withheld_sections(store: Store, agent: str) -> list[int]:
    """Return the rows of the linked memories whose files `agent` may not read."""
    if not linked.has_memories(store.index.db):
        return []
    closed = ClosedFiles(store, agent)
    if not closed.has_rules:
        return []
    rows_by_file = linked.rows_by_file(store.index.db)
    return [row for path in closed.among_linked(rows_by_file) for row in rows_by_file[path]]
