"""Give the agent memories: at session start, on a prompt, and after a file is read or edited."""

import os
from contextlib import suppress
from pathlib import Path

from agentmem.adapters.events import NOTHING, Event, Reply
from agentmem.base.errors import AgentmemError
from agentmem.hooks.session_state import open_session
from agentmem.hooks.start_notice import start_notice
from agentmem.hooks.tool_effects import effects_of
from agentmem.store import usage
from agentmem.store.context.builder import CONTEXT_BYTES, WHAT_TO_SAVE, ContextBuilder, overview
from agentmem.store.memory import Memory
from agentmem.store.store import Filter, Store
from agentmem.store.values import split_anchor

_MAX_LINKED = 200
_MAX_PER_TOOL_CALL = 10


def session_start(store: Store, event: Event) -> Reply:
    """Reply with the overview of the memories, once for each start of a session or subagent."""
    found = overview(store, for_subagent=event.moment == "subagent-start")
    builder = ContextBuilder()
    with open_session(store.host, event) as session:
        if not session.claim_start(event.source, store.generation()):
            return NOTHING
        if not event.takes_context:
            session.defer(start=True)
            return NOTHING
        if event.source == "resume":  # the earlier context is still there
            unseen = session.unseen(found.in_full)
            seen = [memory for memory in found.in_full if memory not in unseen]
            found = found._replace(in_full=unseen, newest=[*seen, *found.newest])
        builder.add_overview(found)
        session.mark_shown(builder.shown)
    usage.record(store, builder.shown, "shown")
    if event.moment == "subagent-start":
        return _context_reply(builder.text())
    from agentmem.store.write.housekeeping import clear_in_passing  # no other event needs it

    clear_in_passing(store)
    return _context_reply(builder.text(WHAT_TO_SAVE))._replace(notice=start_notice(store))


def prompt(store: Store, event: Event) -> Reply:
    """Reply with the memories that match the prompt, and with any context that was deferred."""
    generation = store.generation() if event.covers_start else ""
    with open_session(store.host, event) as session:
        if event.prompt:
            session.count_message()
        if not event.takes_context:
            return NOTHING
        needs_overview, deferred_ids = session.take_deferred()
        if event.covers_start and not session.has_started:
            needs_overview = session.claim_start("", generation)
        session.note_activity()

    recalled = [hit.memory for hit in store.recall(event.prompt)] if event.prompt.strip() else []
    wanted = [*recalled, *_existing_memories(store, deferred_ids)]
    if not wanted and not needs_overview:
        return NOTHING
    found = overview(store) if needs_overview else None
    builder = ContextBuilder()
    with open_session(store.host, event) as session:
        builder.add_in_full(
            session.unseen(wanted), keep=CONTEXT_BYTES // 2 if needs_overview else 0
        )
        if found:
            builder.add_overview(found)
        session.mark_shown(builder.shown)
    usage.record(store, (memory for memory in builder.shown if memory in recalled), "recalled")
    usage.record(store, (memory for memory in builder.shown if memory not in recalled), "shown")
    return _context_reply(builder.text(WHAT_TO_SAVE) if needs_overview else builder.text())


def post_tool(store: Store, event: Event) -> Reply:
    """Reply with the memories linked to the files that a tool has just read or written."""
    files = effects_of(store.host, event)
    paths = [*(path for path in files.reads if os.path.isfile(path)), *files.writes]
    names = _project_relative(store, paths)
    linked = (
        store.stored(Filter(files=tuple(names), current=True), limit=_MAX_LINKED) if names else []
    )
    if not linked:
        return NOTHING
    # Memories that name the file come before those that match it by a glob or a folder.
    linked.sort(key=lambda memory: names.isdisjoint(split_anchor(e)[0] for e in memory.files))
    builder = ContextBuilder()
    with open_session(store.host, event) as session:
        session.note_activity()
        unseen = session.unseen(linked)
        if not event.takes_context:
            session.defer(ids=[memory.id for memory in unseen[:_MAX_PER_TOOL_CALL]])
            return NOTHING
        builder.add_in_full([store.annotate(memory) for memory in unseen[:_MAX_PER_TOOL_CALL]])
        builder.say_left_out(len({memory.identity for memory in unseen}))
        session.mark_shown(builder.shown)
    usage.record(store, builder.shown, "shown")
    return _context_reply(builder.text())


def _project_relative(store: Store, paths: list[str]) -> set[str]:
    """Return the paths that lie in the project, both as given and with symlinks resolved."""
    root = store.project.root
    variants = (Path(s) for p in paths for s in (os.path.normpath(p), os.path.realpath(p)))
    return {path.relative_to(root).as_posix() for path in variants if path.is_relative_to(root)}


def _existing_memories(store: Store, ids: list[str]) -> list[Memory]:
    found = []
    for memory_id in ids:
        with suppress(AgentmemError):
            found.append(store.get(memory_id))
    return found


def _context_reply(text: str) -> Reply:
    return Reply("context", text) if text else NOTHING
