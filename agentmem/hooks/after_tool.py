"""Choose the memories for a tool call that has finished: by its failure, command and files."""

import os
from collections.abc import Iterator

from agentmem.adapters.events import Event
from agentmem.guards.effects import ToolEffects
from agentmem.guards.tool_effects import effects_of, project_names
from agentmem.hooks.delivery import ChosenMemory
from agentmem.state.sessions import open_session
from agentmem.store.context import on_action
from agentmem.store.context.excerpts import matching_part
from agentmem.store.context.on_action import LeftOut
from agentmem.store.index import linked
from agentmem.store.store import Store

_OUTPUT_TAIL = 2000


def choose(store: Store, event: Event) -> tuple[list[ChosenMemory], LeftOut]:
    """Return the memories to give, the most pressing first, and those that are only counted."""
    effects = effects_of(store.host, event)
    offers = [*_for_failure(store, event, effects), *_for_command(store, effects)]
    paths = project_names(
        store.project.root, [*filter(os.path.isfile, effects.reads), *effects.writes]
    )
    if not paths:
        return offers, LeftOut()
    with open_session(store.host, event) as session:
        session.note_touched(paths)
        task = session.task
    found = on_action.for_files(store, paths, task)
    offers += [ChosenMemory(memory, "file", f"linked to {path}") for memory, path in found.own]
    offers += [ChosenMemory(memory, "file", f"applies to {path}") for memory, path in found.fitting]
    rules = on_action.rules_for_files(store, paths, task)
    offers += [ChosenMemory(memory, "file", f"applies to {path}") for memory, path in rules.fitting]
    if store.index.agent_files is not None and (read := linked.held_by(store.index, paths)):
        with open_session(store.host, event) as session:
            session.mark_shown(read)  # the agent has opened the file itself
    size = found.left_out.size + rules.left_out.size
    return offers, LeftOut(size, found.left_out.key + rules.left_out.key, rules.left_out.files)


def _for_failure(store: Store, event: Event, effects: ToolEffects) -> Iterator[ChosenMemory]:
    if not event.command:
        return
    output = event.output if event.failed else _unreported_errors(event, effects)
    if output or event.failed:
        for hit in on_action.for_failure(store, output, event.exit_status):
            yield ChosenMemory(
                matching_part(hit), "failure", "holds the command's error", hit.memory
            )


def _unreported_errors(event: Event, effects: ToolEffects) -> str:
    """Return the last errors of a command that may have failed without our being told.

    Some agents give no exit status, and `make | tail` has that of `tail`.
    """
    proven = effects.proven if event.exit_status == 0 else []
    # A program that reads files prints their text, errors and all.
    if not event.output or all(call.reads or call in proven for call in effects.calls):
        return ""
    from agentmem.store.search.split_prompt import error_lines

    return "\n".join(error_lines(event.output[-_OUTPUT_TAIL:].splitlines()))


def _for_command(store: Store, effects: ToolEffects) -> Iterator[ChosenMemory]:
    def has_run(pattern: str) -> bool:
        from agentmem.guards.shell.patterns import first_match  # most stores have no pattern

        return first_match([pattern], effects.calls) is not None

    if effects.calls:
        for memory, pattern in on_action.for_command(store, has_run):
            yield ChosenMemory(memory, "command", f"follows `{pattern}`")
