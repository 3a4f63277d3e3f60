"""Import a source's links, after its memories have been given ids."""

import re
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
    """Map a source's names to memories. Keys match exactly, and aliases in any case or spelling."""

    def __init__(self) -> None:
        self._keys: dict[str, Memory] = {}
        self._aliases: dict[str, Memory] = {}
        # By `_words`. None marks a name that two memories share.
        self._spellings: dict[str, Memory | None] = {}
        self.has_ids = False

    def add(self, record: ImportRecord, memory: Memory) -> None:
        if record.key not in self._keys or memory.scope != "global":
            self._keys[record.key] = memory
        for alias in filter(None, record.aliases):
            self._aliases.setdefault(_normalise(alias), memory)
            if self._spellings.setdefault(_words(alias), memory) != memory:
                self._spellings[_words(alias)] = None
        self.has_ids = self.has_ids or record.id == record.key

    def find(self, name: str) -> Memory | None:
        exact = self._keys.get(name) or self._aliases.get(_normalise(name))
        return exact or self._spellings.get(_words(name))


def _words(name: str) -> str:
    """Make `a-b`, `A b` and `a_b.md` equal, as they are to the model that wrote the link."""
    return re.sub(r"[\s_-]+", " ", _normalise(name).removesuffix(".md"))


def _normalise(name: str) -> str:
    """Fold case and compose accents, which macOS stores as separate characters in file names."""
    return unicodedata.normalize("NFC", name.casefold())


def add_links(
    changes: Transaction,
    relations: Iterable[Relation],
    resolve: Callable[[str], Memory | None],
    outcome: SourceResult,
) -> None:
    """Add the relations as links, writing each file once. Failures are reported as skipped."""
    by_file: dict[str, tuple[Memory, dict[Link, Relation]]] = {}
    for relation in dict.fromkeys(relations):
        try:
            source, target = resolve(relation.source), resolve(relation.target)
            if source is None or target is None:
                raise NotFound(f"its {'target' if source else 'source'} was not imported")
            owner, link = links.place_link(changes.store, source, target, relation.type)
            by_file.setdefault(owner.path, (owner, {}))[1][link] = relation
        except AgentmemError as error:
            outcome.skipped.append(_skipped(relation, error))

    new = {memory.path for memory in outcome.added}
    for owner, owner_links in by_file.values():
        old = changes.latest(owner)
        existing = set(old.links)
        missing = [link for link in owner_links if link not in existing]
        if not missing:
            continue
        updated = old.updated if old.path in new else today()
        try:
            changes.put(old._replace(links=(*old.links, *missing), updated=updated), old)
            outcome.links += len(missing)
        except AgentmemError as error:
            outcome.skipped += [_skipped(owner_links[link], error) for link in missing]


def _skipped(relation: Relation, error: AgentmemError) -> Skipped:
    return Skipped.failed(f"link: {' '.join(relation)}", error)
