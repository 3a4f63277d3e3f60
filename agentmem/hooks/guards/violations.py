"""Find every guard that a tool call would violate: by its command, edits, text or reads."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from agentmem.adapters.events import TextEdit
from agentmem.base.errors import AgentmemError
from agentmem.base.files import read_limited
from agentmem.base.limits import HOOK_PAYLOAD
from agentmem.base.text import decode
from agentmem.hooks.paths import ProgramCall, ToolEffects
from agentmem.store.guards.lookup import GuardLookup
from agentmem.store.guards.violations import GuardViolation, edit_violations
from agentmem.store.memory import Memory

# How many of the folders that one command line visits are searched for another project's guards.
_MAX_FOLDERS = 20


def find_violations(lookup: GuardLookup, effects: ToolEffects) -> list[GuardViolation]:
    """Return one violation for each guard that the call violates, those that block first."""
    found = _violations(lookup, effects)
    # A guard with `except` is checked again, without the calls that it lets through.
    for guard in {each.guard.path: each.guard for each in found if each.guard.except_}.values():
        calls = calls_not_excepted(guard, effects.calls)
        if len(calls) < len(effects.calls):
            found = [each for each in found if each.guard != guard or each.own_file]
            found += (each for each in _violations(lookup, _only(calls)) if each.guard == guard)
    first: dict[tuple[str, bool], GuardViolation] = {}
    for violation in found:
        first.setdefault((violation.guard.id, violation.blocks), violation)
    return sorted(first.values(), key=lambda violation: not violation.blocks)


def calls_not_excepted(guard: Memory, calls: Sequence[ProgramCall]) -> list[ProgramCall]:
    """Return the calls that the guard's `except` does not let through."""
    if not (guard.except_ and calls):
        return list(calls)
    from agentmem.hooks.shell.patterns import first_match

    return [call for call in calls if not first_match(guard.except_, [call])]


def _violations(lookup: GuardLookup, effects: ToolEffects) -> list[GuardViolation]:
    found = list(_command_violations(lookup, effects.calls)) if effects.calls else []
    found += edit_violations(lookup, effects.writes)
    found += _text_violations(lookup, effects.edits) if effects.edits else ()
    if effects.reads:
        from agentmem.store.guards.reads import read_violations

        found += read_violations(lookup, effects.reads)
    return found


def _only(calls: list[ProgramCall]) -> ToolEffects:
    return ToolEffects(
        reads=[path for call in calls for path in call.reads],
        writes=[path for call in calls for path in call.writes],
        agentmem=[],
        edits=[edit for call in calls for edit in call.edits],
        calls=calls,
        proven=[],
    )


def _command_violations(lookup: GuardLookup, calls: list[ProgramCall]) -> Iterator[GuardViolation]:
    from agentmem.hooks.shell.patterns import CallIndex

    guards = {guard.path: (guard, calls) for guard in lookup.own if guard.commands}
    for folder in list(dict.fromkeys(call.folder for call in calls if call.folder))[:_MAX_FOLDERS]:
        there = [call for call in calls if call.folder == folder]
        for _, theirs in lookup.projects(Path(folder).resolve())[1:]:
            for guard in (each for each in theirs if each.commands):
                guards.setdefault(f"{guard.path} {folder}", (guard, there))
    index = CallIndex(calls)
    for guard, applicable in guards.values():
        where = index if applicable is calls else CallIndex(applicable)
        if pattern := where.first_match(guard.commands):
            yield GuardViolation(guard, "", kind="command", pattern=pattern)


def _text_violations(lookup: GuardLookup, edits: list[TextEdit]) -> Iterator[GuardViolation]:
    from agentmem.store.guards.text import is_within, text_violations

    fold_case = lookup.host.folds_case
    for path in dict.fromkeys(edit.path for edit in edits):
        for name, guards in lookup.names(path):
            if applicable := [
                g for g in guards if g.text and is_within(g, name, fold_case=fold_case)
            ]:
                before, after = _before_and_after(path, [e for e in edits if e.path == path])
                yield from text_violations(applicable, name, before, after)


def _before_and_after(path: str, edits: list[TextEdit]) -> tuple[str, str]:
    """Return the file's text, and that text with the edits applied as far as they can be placed."""
    before = ""
    with suppress(OSError, ValueError, AgentmemError):
        before = decode(read_limited(path, HOOK_PAYLOAD)).replace("\r\n", "\n")
    after = before
    for edit in edits:
        added, removed = edit.added.replace("\r\n", "\n"), edit.removed.replace("\r\n", "\n")
        if edit.whole:
            after = added
        elif removed and removed in after:
            after = after.replace(removed, added, 1)
        elif not removed and "existing code..." in added.replace(" ...", "..."):
            # Such an edit repeats lines of the file, to show where the new ones go.
            present = {line.strip() for line in after.split("\n")}
            after += "".join(f"\n{x}" for x in added.split("\n") if x.strip() not in present)
        else:
            before, after = f"{before}\n{removed}", f"{after}\n{added}"
    return before, after
