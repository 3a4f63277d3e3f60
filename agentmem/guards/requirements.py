"""Hold the end of a turn, once, if it edited files and a required command has not passed since."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from agentmem.adapters.events import NOTHING, Event, Reply
from agentmem.base.text import one_line
from agentmem.guards.acceptance import Acceptances
from agentmem.guards.active import requirements, with_new_names
from agentmem.guards.effects import ProgramCall, ToolEffects
from agentmem.guards.shell.patterns import first_match, is_no_op, matches
from agentmem.guards.shell.programs import program_name
from agentmem.guards.text import is_within
from agentmem.guards.tool_effects import effects_of, project_names
from agentmem.guards.violations import record_hits
from agentmem.project.git import GitError
from agentmem.project.git.repository import Repository
from agentmem.project.ignored import ignored_paths
from agentmem.state.sessions import open_session
from agentmem.state.turns import TurnRecord, open_turn, start_turn
from agentmem.store.context import markup
from agentmem.store.memory import Memory
from agentmem.store.store import Store

_MAX_EDITS_PER_CALL = 100
_MAX_EDITS = 2000
_MAX_SHOWN = 5
_SHELL_SYNTAX = frozenset("&|;()<>$`'\"\\=#")
_SHELL_SETUP = ("cd", "pushd", "popd", "set")
# The calls of one command line are given times this far apart, to keep their order.
_TICK = 1e-6


def note_tool_call(store: Store, event: Event) -> None:
    """Record what a finished tool call edited, and which required commands it passed."""
    may_have_edited = event.command or event.mcp or (event.writes and not event.failed)
    if not (may_have_edited and (guards := requirements(store))):
        return
    effects, now = effects_of(store.host, event), time.time()
    with open_turn(store.host, event) as turn:
        if event.command:
            _note_command(store, turn, guards, event, effects)
        elif not event.failed:
            turn["edits"] += ([now, name, []] for name in _names(store, effects.writes))
        # Git is asked for what a program wrote, and so also for the edits that are not recorded.
        has_dropped = len(effects.writes) > _MAX_EDITS_PER_CALL or len(turn["edits"]) > _MAX_EDITS
        turn["ran_programs"] |= bool(event.command or event.mcp) or has_dropped
        turn["edits"] = turn["edits"][-_MAX_EDITS:]


def turn_end(store: Store, event: Event, turn: TurnRecord) -> Reply:
    """Hold the turn if a requirement is unmet. If it cannot be held, or was, tell the person."""
    unmet = list(_unmet(store, turn))
    accepted = Acceptances(store)
    binding = [(guard, name) for guard, name in unmet if accepted.covers_command(guard)]
    with open_turn(store.host, event) as latest:  # two copies of the hook must not both hold
        holds = binding and event.abilities.hold_turn and not (latest["held"] or event.already_held)
        latest["held"] = True
    if not holds:
        start_turn(store.host, event)
    with open_session(store.host, event) as session:
        waiting = len(unmet) > len(binding) and session.first_time("unaccepted requirement")
    notices = [f"{_commands(binding)} has not passed since the last edit."] if binding else []
    if waiting:
        notices.append("A shared guard requires a command. To enforce it: agentmem review")
    notice = " ".join(["agentmem:", *notices]) if notices else ""
    if not holds:
        return NOTHING._replace(notice=notice)
    quoted = [guard for guard, _ in binding if accepted.covers_reason(guard)]
    return Reply("hold", _hold_reason(store, event, binding, quoted), notice)


def _note_command(
    store: Store, turn: TurnRecord, guards: list[Memory], event: Event, effects: ToolEffects
) -> None:
    now, with_except = time.time(), [guard for guard in guards if guard.except_]
    times = {id(call): now + at * _TICK for at, call in enumerate(effects.calls)}
    for call in effects.calls:
        excused = [guard.path for guard in with_except if first_match(guard.except_, [call])]
        turn["excused"].update(dict.fromkeys(excused, now))
        turn["edits"] += ([times[id(call)], name, excused] for name in _names(store, call.writes))
    if event.failed or event.unfinished:
        return
    tells_status = event.abilities.exit_status or event.exit_status is not None
    passed = effects.proven if tells_status else effects.calls
    programs = {program_name(form[0]) for call in passed for form in call.forms}
    for command in {guard.requires for guard in guards if guard.requires}:
        if any(program in command.lower() for program in programs):
            for part, call in _passed_parts(store, command, event.command, passed):
                turn["passed"].setdefault(command, {})[part] = times[id(call)]


def _passed_parts(
    store: Store, command: str, line: str, passed: list[ProgramCall]
) -> Iterator[tuple[str, ProgramCall]]:
    """Yield the parts of a required command that `line` passed, each with its call.

    The parts of `make lint && make test` may pass separately. A part is named "1/2".
    """
    parts = [command.split()]
    if not _SHELL_SYNTAX.isdisjoint(command):
        required = effects_of(store.host, Event("post-tool", command=command)).calls
        parts = [c.forms[0] for c in required if c.forms and c.forms[0][0] not in _SHELL_SETUP]
    for number, part in enumerate(parts, 1):
        for call in passed:
            if line.strip() == command or (matches(part, call) and not is_no_op(call, part)):
                yield f"{number}/{len(parts)}", call


def _passed_at(turn: TurnRecord, command: str) -> float:
    """Return the time since which every part of the command has passed, or 0."""
    parts = turn["passed"].get(command, {})
    is_whole = parts and all(part.endswith(f"/{len(parts)}") for part in parts)
    return min(parts.values()) if is_whole else 0


def _unmet(store: Store, turn: TurnRecord) -> Iterator[tuple[Memory, str]]:
    """Yield each guard whose command is due, with a file that was edited since it last passed."""
    started = turn["started"]
    changed = _changed_in_git(store, started) if turn["ran_programs"] and started else []
    on_disk = _written_since(store, changed, started)  # a script's edits show here
    ignored = _ignored(store, {name for _, name, _ in turn["edits"]}.difference(changed))
    fold_case = store.host.folds_case
    guards = requirements(store)
    extended = with_new_names(store.host, store.project.checkout, guards)
    for guard, renamed in zip(guards, extended, strict=True):
        passed = _passed_at(turn, guard.requires or "")
        settled = max(passed, turn["excused"].get(guard.path, 0))
        names = [
            *(
                n
                for when, n, excused in turn["edits"]
                if when > passed and guard.path not in excused
            ),
            *(n for n, when in on_disk.items() if when > settled),
        ]
        edited = (n for n in names if is_within(renamed, n, fold_case=fold_case))
        if name := next((n for n in edited if n not in ignored), None):
            yield guard, name


def _ignored(store: Store, names: set[str]) -> set[str]:
    """Return the names that git ignores. A log or a build folder is not an edit."""
    has_git = names and store.project.checkout
    return ignored_paths(store.host, store.project.root, names) if has_git else set()


def _written_since(store: Store, names: list[str], since: float) -> dict[str, float]:
    """Return the files that were written after `since`, with their times."""
    times = {}
    for name in names:
        with suppress(OSError):
            times[name] = os.lstat(f"{store.project.root}/{name}").st_mtime
    now = time.time()
    return {name: when for name, when in times.items() if since < when <= now}


def _changed_in_git(store: Store, since: float) -> list[str]:
    """Return the files that are changed, staged, or in a commit made after `since`."""
    changed: list[str] = []
    if store.project.checkout:
        repository = Repository(store.host, store.project.root)
        with suppress(GitError):
            changed += repository.uncommitted()
        with suppress(GitError):  # there may be no commit yet
            changed += repository.committed_since(since)
    return changed


def _names(store: Store, paths: list[str]) -> list[str]:
    return project_names(store.project.root, paths[:_MAX_EDITS_PER_CALL])


def _commands(unmet: list[tuple[Memory, str]]) -> str:
    commands = list(dict.fromkeys(f"`{guard.requires}`" for guard, _ in unmet))
    return ", ".join(commands[:_MAX_SHOWN])


def _hold_reason(
    store: Store, event: Event, unmet: list[tuple[Memory, str]], quoted: list[Memory]
) -> str:
    order = markup.escape_tags(
        f"agentmem: {one_line(unmet[0][1], 200)} was edited, and {_commands(unmet)} has not passed "
        "since. Run it by itself, with no pipe or `||` after it, and fix what fails. "
        "If it cannot pass, tell the person."
    )
    text = f"{order}\n{markup.notes(quoted[:_MAX_SHOWN], most=600)}" if quoted else order
    record_hits(store, event, [guard for guard, _ in unmet], text, "requires a command")
    return text
