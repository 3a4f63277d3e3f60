"""Sources into the store, in one transaction. A memory that is already there is never replaced."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agentmem.base.errors import AgentmemError, Refused
from agentmem.base.limits import MEMORY_FILE
from agentmem.store.format.reader import parse_memory
from agentmem.store.format.writer import render
from agentmem.store.memory import Fields, Link, Memory
from agentmem.store.store import Filter, Store
from agentmem.store.write import validation
from agentmem.store.write.save import NewMemory, create
from agentmem.store.write.transaction import Transaction, transaction
from agentmem.transfer.duplicates import ORIGIN, DuplicateFinder, file_name, namesakes_in, origin_of
from agentmem.transfer.links import SourceNames, add_links
from agentmem.transfer.records import ImportRecord, Relation, Skipped, shown
from agentmem.transfer.result import EXISTS, FILTERED, ImportResult, SourceResult
from agentmem.transfer.sources import Source


class ImportOptions(NamedTuple):
    # With none, a backup's memories return to their scopes, and all others are local.
    scope: str | None = None
    type: str | None = None
    # The earliest day to take.
    since: str | None = None
    dry_run: bool = False


def run_import(
    store: Store,
    sources: Sequence[Source],
    options: ImportOptions,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> ImportResult:
    if options.scope:
        store.folder(options.scope)  # one error for a scope that is not here, not one a record
    total = sum(len(source.items) for source in sources)
    steps = iter(range(1, total + 1))
    with transaction(store, dry_run=options.dry_run) as changes:
        run = _Import(changes, options, lambda: progress(next(steps), total))
        return ImportResult([run.take(source) for source in sources], options.dry_run)


class _Import:
    def __init__(
        self, changes: Transaction, options: ImportOptions, step: Callable[[], None]
    ) -> None:
        self.changes = changes
        self.options = options
        self.step = step
        stored = changes.store.stored(Filter(include_expired=True))
        self.known = DuplicateFinder(stored)
        self.guards = [memory for memory in stored if memory.guard]

    def take(self, source: Source) -> SourceResult:
        outcome = SourceResult(source.format, source.place)
        names, relations = SourceNames(), []
        namesakes = set() if self.options.scope else namesakes_in(source.items)
        for item in source.items:
            self.step()
            if isinstance(item, Relation):
                relations.append(item)
            elif isinstance(item, Skipped):
                outcome.skipped.append(item)
            elif memory := self._take_record(item, outcome, namesakes):
                names.add(item, memory)
                outcome.ids.setdefault(shown(item.key, 400), memory.id)

        def resolve(name: str) -> Memory | None:
            # Only a backup's links hold our ids, such as that of an org memory.
            return names.find(name) or (self.known.with_id(name) if names.has_ids else None)

        add_links(self.changes, relations, resolve, outcome)
        return outcome

    def _take_record(
        self, record: ImportRecord, outcome: SourceResult, namesakes: set[str]
    ) -> Memory | None:
        record = record._replace(scope=self.options.scope or record.scope)
        origin = origin_of(outcome.format, outcome.place, record.key)
        if reason := _why_filtered(record.fields, self.options):
            outcome.skipped.append(Skipped.because(record.key, reason, FILTERED))
            return None
        if existing := self.known.find(record, origin, namesakes):
            outcome.skipped.append(_already_here(record, existing))
            return existing
        try:
            memory = self._create(record, origin)
        except AgentmemError as error:
            outcome.skipped.append(Skipped.failed(record.key, error))
            return None
        self.known.add(memory)
        outcome.added.append(memory)
        outcome.warnings += [shown(f"{record.key}: {each}", 400) for each in record.warnings]
        return memory

    def _create(self, record: ImportRecord, origin: str) -> Memory:
        fields, changes = record.fields, self.changes
        metadata = {**fields.get("metadata", {}), **({} if record.id else {ORIGIN: origin})}
        kind = fields.get("type", "note")
        for text in (record.key, record.file or "", *map(str, metadata)):
            validation.check_no_secret("memory", text)
        name = file_name(record.id) if record.id else None
        path = changes.store.folder(record.scope) / f"{name}.md"
        if name and os.path.lexists(path):
            raise Refused("a file that cannot be read has its id", "`agentmem doctor` names it.")
        if name and changes.store.by_agent:
            self._check_agent_may_name(name)

        # A new memory would replace the branch's handoff, lose its null metadata, and not share
        # an id with its global copy. So it is made as a note, and then given all that back.
        twin = self.known.with_id(name) if name else None
        plain: Fields = {**fields, "metadata": metadata, "type": kind.replace("handoff", "note")}
        made = create(changes, NewMemory(plain, record.scope, force=True), None if twin else name)
        memory = made._replace(type=kind, metadata=metadata)
        if name and twin:
            memory = memory._replace(id=name, path=str(path))
        if memory != made:
            _replace(changes, made, memory)
        if record.file:
            _keep_own_lines(changes, memory, record.file)
        return memory

    def _check_agent_may_name(self, name: str) -> None:
        """Links go by id, so whoever chooses one could stand in for a guard, or supersede one."""
        for guard in self.guards:
            if guard.id.lower() == name.lower() or Link("supersedes", name, True) in guard.links:
                validation.check_agent_may_supersede(guard)


def _replace(changes: Transaction, made: Memory, memory: Memory) -> None:
    try:
        changes.put(memory, made)
    except AgentmemError:
        changes.remove(made, None)  # what is listed as skipped must not be saved
        raise


def _keep_own_lines(changes: Transaction, memory: Memory, file: str) -> None:
    """A person's comments and keys come back, provided that the file says what was checked."""
    data = render(memory, file.encode("utf-8", "replace"))
    if len(data) <= MEMORY_FILE.most:
        parsed = parse_memory(data, memory.path, memory.scope)
        if parsed.usable and parsed.memory == memory:
            changes.put_back(memory, data, None)


def _why_filtered(fields: Fields, options: ImportOptions) -> str | None:
    if options.type and fields.get("type", "note") != options.type:
        return f"it is not a {options.type}"
    day = fields.get("updated") or fields.get("date")
    if options.since and day and day[:10] < options.since[:10]:
        return f"it is from before {options.since[:10]}"
    return None


def _already_here(record: ImportRecord, existing: Memory) -> Skipped:
    if existing.content == record.fields.get("content", ""):
        is_private = (existing.scope, record.scope) == ("local", "team")
        hint = ", in the local scope. `agentmem promote` shares it." if is_private else ""
        return Skipped.because(record.key, f"it is already here{hint}", EXISTS)
    reason = f"{existing.id} has other text, and is kept. Remove it first to import this."
    return Skipped.because(record.key, reason, "differs")
