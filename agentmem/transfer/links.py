"""A source's links, once its memories have their ids."""

import unicodedata
from collections.abc import Callable, Iterable

from agentmem.base.dates import today
from agentmem.base.errors import AgentmemError, NotFound
from agentmem.store.memory import Link, Memory
from agentmem.store.write import links
from agentmem.store.write.transaction import Transaction
from agentmem.transfer.records import ImportRecord, Relation, Skipped
from agentmem.transfer.result import SourceResult


class SourceNames:
    """What one source calls its memories. A key is exact; people type an alias in any case."""

    def __init__(self) -> None:
        self._keys: dict[str, Memory] = {}
        self._aliases: dict[str, Memory] = {}
        self.has_ids = False

    def add(self, record: ImportRecord, memory: Memory) -> None:
        if record.key not in self._keys or memory.scope != "global":
            self._keys[record.key] = memory
        for alias in filter(None, record.aliases):
            self._aliases.setdefault(_loosely(alias), memory)
        self.has_ids = self.has_ids or record.id == record.key

    def find(self, name: str) -> Memory | None:
        return self._keys.get(name) or self._aliases.get(_loosely(name))


def _loosely(name: str) -> str:
    """macOS spells the accents in a file's name as separate characters."""
    return unicodedata.normalize("NFC", name.casefold())


def add_links(
    changes: Transaction,
    relations: Iterable[Relation],
    resolve: Callable[[str], Memory | None],
    outcome: SourceResult,
) -> None:
    """Each file is written once, however many links it holds."""
    wanted: dict[str, tuple[Memory, dict[Link, Relation]]] = {}
    for relation in dict.fromkeys(relations):
        try:
            source, target = resolve(relation.source), resolve(relation.target)
            if source is None or target is None:
                raise NotFound(f"its {'target' if source else 'source'} was not imported")
            holder, link = links.place_link(changes.store, source, target, relation.type)
            wanted.setdefault(holder.path, (holder, {}))[1][link] = relation
        except AgentmemError as error:
            outcome.skipped.append(_skipped(relation, error))

    new = {memory.path for memory in outcome.added}
    for holder, held in wanted.values():
        old = changes.latest(holder)
        had = set(old.links)
        missing = [link for link in held if link not in had]
        if not missing:
            continue
        updated = old.updated if old.path in new else today()
        try:
            changes.put(old._replace(links=(*old.links, *missing), updated=updated), old)
            outcome.links += len(missing)
        except AgentmemError as error:
            outcome.skipped += [_skipped(held[link], error) for link in missing]


def _skipped(relation: Relation, error: AgentmemError) -> Skipped:
    return Skipped.failed(f"link: {' '.join(relation)}", error)
