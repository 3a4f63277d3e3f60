"""Import sources into the store in one transaction, never replacing an existing memory."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agentmem.base.errors import AgentmemError, Invalid, Refused
from agentmem.base.limits import MEMORY_FILE
from agentmem.store.format.reader import parse_memory
from agentmem.store.format.writer import render
from agentmem.store.memory import Fields, Link, Memory
from agentmem.store.store import Filter, Store
from agentmem.store.write import validation
from agentmem.store.write.save import NewMemory, create
from agentmem.store.write.transaction import Transaction, transaction
from agentmem.transfer.discover import Source
from agentmem.transfer.documents import labelled, sections_of
from agentmem.transfer.duplicates import (
    ORIGIN,
    DuplicateFinder,
    file_name,
    ids_in_both_scopes,
    origin_of,
)
from agentmem.transfer.links import SourceNames, add_links
from agentmem.transfer.records import ImportRecord, Relation, Skipped, safe_excerpt
from agentmem.transfer.result import EXISTS, FILTERED, ImportResult, SourceResult


class ImportOptions(NamedTuple):
    """Which records to import, and into which scope."""

    # If None, a backup's memories return to their scopes, and all others are local.
    scope: str | None = None
    type: str | None = None
    # Skip records from before this day.
    since: str | None = None
    dry_run: bool = False
    allow_secrets: bool = False


def run_import(
    store: Store,
    sources: Sequence[Source],
    options: ImportOptions,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> ImportResult:
    """Import the sources' memories and links. A bad record is skipped and reported."""
    if options.scope:
        store.folder(options.scope)  # raise once for an unavailable scope, not per record
    total = sum(len(source.items) for source in sources)
    steps = iter(range(1, total + 1))
    with transaction(
        store, dry_run=options.dry_run, allow_secrets=options.allow_secrets
    ) as changes:
        run = _Importer(changes, options, lambda: progress(next(steps), total))
        return ImportResult([run.import_source(source) for source in sources], options.dry_run)


class _Importer:
    def __init__(
        self, changes: Transaction, options: ImportOptions, step: Callable[[], None]
    ) -> None:
        self.changes = changes
        self.options = options
        self.step = step
        stored = changes.store.stored(Filter(include_expired=True))
        self.duplicates = DuplicateFinder(stored)
        self.guards = [memory for memory in stored if memory.guard]

    def import_source(self, source: Source) -> SourceResult:
        result = SourceResult(source.format, source.place, warnings=list(source.warnings))
        names, relations = SourceNames(), []
        shared_ids = set() if self.options.scope else ids_in_both_scopes(source.items)
        for item in source.items:
            self.step()
            if isinstance(item, Relation):
                relations.append(item)
            elif isinstance(item, Skipped):
                result.skipped.append(item)
            else:
                whole = item._replace(scope=self.options.scope or item.scope)
                for record in self._parts(whole, result):
                    if memory := self._import_record(record, result, shared_ids):
                        names.add(record, memory)
                        result.ids.setdefault(safe_excerpt(record.key, 400), memory.id)

        def resolve(name: str) -> Memory | None:
            # Only a backup's links can name a stored memory by id, such as an org memory.
            return names.find(name) or (self.duplicates.with_id(name) if names.has_ids else None)

        add_links(self.changes, relations, resolve, result)
        return result

    def _parts(self, record: ImportRecord, result: SourceResult) -> list[ImportRecord]:
        """Split a long document, unless an earlier release has imported it whole."""
        origin = origin_of(result.format, result.place, record.key)
        if not record.is_document or self.duplicates.find(record, origin, ()):
            return [labelled(record)]
        return list(sections_of(record))

    def _import_record(
        self, record: ImportRecord, result: SourceResult, shared_ids: set[str]
    ) -> Memory | None:
        origin = origin_of(result.format, result.place, record.key)
        if reason := _filter_reason(record.fields, self.options):
            result.skipped.append(Skipped.because(record.key, reason, FILTERED))
            return None
        if existing := self.duplicates.find(record, origin, shared_ids):
            result.skipped.append(_skipped_as_existing(record, existing))
            return existing
        try:
            memory = self._create(record, origin)
        except AgentmemError as error:
            result.skipped.append(Skipped.failed(record.key, self._explained(error, record.scope)))
            return None
        self.duplicates.add(memory)
        result.added.append(memory)
        result.warnings += [safe_excerpt(f"{record.key}: {each}", 400) for each in record.warnings]
        return memory

    def _explained(self, error: AgentmemError, scope: str) -> AgentmemError:
        """Say how to restore a record that the secret filter refused."""
        if error.code != "secret":
            return error
        if scope == "team":
            hint = "The team scope takes none. To keep it privately, import with --local and "
            hint += "--allow-secrets."
        else:
            who = "the person can run" if self.changes.store.by_agent else "run"
            hint = f"To restore it with its links, {who} the import again with --allow-secrets."
        return Refused(error.cause.removesuffix(", so nothing was saved"), hint, code=error.code)

    def _create(self, record: ImportRecord, origin: str) -> Memory:
        fields, changes = record.fields, self.changes
        metadata = {**fields.get("metadata", {}), **({} if record.id else {ORIGIN: origin})}
        kind = fields.get("type", "note")
        for text in (record.key, record.file or "", *map(str, metadata)):
            changes.check_no_secret(record.scope, "memory", text)
        name = file_name(record.id) if record.id else None
        path = changes.store.folder(record.scope) / f"{name}.md"
        if name and os.path.lexists(path):
            raise Refused("a file that cannot be read has its id", "`agentmem doctor` names it.")
        if name and changes.store.by_agent:
            self._check_agent_may_use_id(name)

        # `create` would replace the branch's handoff, drop null metadata, and refuse the id of a
        # global copy. So create a plain note first, then restore the type, metadata and id.
        same_id = self.duplicates.with_id(name) if name else None
        plain: Fields = {**fields, "metadata": metadata, "type": kind.replace("handoff", "note")}
        created = create(
            changes, NewMemory(plain, record.scope, force=True), None if same_id else name
        )
        memory = created._replace(type=kind, metadata=metadata)
        if name and same_id:
            memory = memory._replace(id=name, path=str(path))
        if memory != created:
            _replace(changes, created, memory)
        if record.file:
            data = record.file_bytes or record.file.encode("utf-8", "replace")
            _restore_original_file(changes, memory, data)
        return memory

    def _check_agent_may_use_id(self, name: str) -> None:
        """Refuse an id that would let an agent shadow or supersede a guard, as links use ids."""
        for guard in self.guards:
            if guard.id.lower() == name.lower() or Link("supersedes", name, True) in guard.links:
                validation.check_agent_may_supersede(guard)


def _replace(changes: Transaction, created: Memory, memory: Memory) -> None:
    try:
        changes.put(memory, created)
    except AgentmemError:
        changes.remove(created, None)  # a record reported as skipped must not be saved
        raise


def _restore_original_file(changes: Transaction, memory: Memory, file: bytes) -> None:
    """Restore hand-written comments and keys, if the file parses to the validated memory."""
    try:
        data = render(memory, file)
    except Invalid:  # the fields were edited in the backup, and the old bytes cannot hold them
        return
    if len(data) <= MEMORY_FILE.most:
        parsed = parse_memory(data, memory.path, memory.scope)
        if parsed.usable and parsed.memory == memory:
            changes.put_back(memory, data, None)


def _filter_reason(fields: Fields, options: ImportOptions) -> str | None:
    if options.type and fields.get("type", "note") != options.type:
        return f"it is not a {options.type}"
    day = fields.get("updated") or fields.get("date")
    if options.since and day and day[:10] < options.since[:10]:
        return f"it is from before {options.since[:10]}"
    return None


def _skipped_as_existing(record: ImportRecord, existing: Memory) -> Skipped:
    if existing.content == record.fields.get("content", ""):
        is_private = (existing.scope, record.scope) == ("local", "team")
        hint = ", in the local scope. `agentmem promote` shares it." if is_private else ""
        return Skipped.because(record.key, f"it is already here{hint}", EXISTS)
    reason = f"{existing.id} has other text, and is kept. Remove it first to import this."
    return Skipped.because(record.key, reason, "differs")
