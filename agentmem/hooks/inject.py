"""The moments that give the agent context: a start, a prompt, a file just read or edited."""

import os
from contextlib import suppress
from pathlib import Path

from agentmem.adapters.events import NOTHING, Event, Reply
from agentmem.base.errors import AgentmemError
from agentmem.base.text import count
from agentmem.hooks.session_state import open_session
from agentmem.hooks.tool_effects import effects_of
from agentmem.store import usage
from agentmem.store.context.builder import CONTEXT_BYTES, WHAT_TO_SAVE, ContextBuilder, overview
from agentmem.store.memory import Memory
from agentmem.store.store import Filter, Store
from agentmem.store.values import split_anchor

_MOST_LINKED = 200
_MOST_AT_ONCE = 10


def session_start(store: Store, event: Event) -> Reply:
    found = overview(store, for_subagent=event.moment == "subagent-start")
    page = ContextBuilder()
    with open_session(store.host, event) as session:
        if not session.claim_start(event.source, store.generation()):
            return NOTHING
        if not event.takes_context:
            session.put_off(start=True)
            return NOTHING
        if event.source == "resume":  # the earlier context is still there
            unseen = session.unseen(found.in_full)
            seen = [memory for memory in found.in_full if memory not in unseen]
            found = found._replace(in_full=unseen, newest=[*seen, *found.newest])
        page.add_overview(found)
        session.mark_shown(page.shown)
    usage.record(store, page.shown, "shown")
    if event.moment == "subagent-start":
        return _context(page.text())
    return _context(page.text(WHAT_TO_SAVE))._replace(notice=_unreadable(store))


def prompt(store: Store, event: Event) -> Reply:
    generation = store.generation() if event.covers_start else ""
    with open_session(store.host, event) as session:
        if event.prompt:
            session.count_message()
        if not event.takes_context:
            return NOTHING
        starts, waiting = session.take_waiting()
        if event.covers_start and not session.has_started:
            starts = session.claim_start("", generation)
        session.note_activity()

    recalled = [hit.memory for hit in store.recall(event.prompt)] if event.prompt.strip() else []
    wanted = [*recalled, *_still_there(store, waiting)]
    if not wanted and not starts:
        return NOTHING
    found = overview(store) if starts else None
    page = ContextBuilder()
    with open_session(store.host, event) as session:
        page.add_in_full(session.unseen(wanted), keep=CONTEXT_BYTES // 2 if starts else 0)
        if found:
            page.add_overview(found)
        session.mark_shown(page.shown)
    usage.record(store, (memory for memory in page.shown if memory in recalled), "recalled")
    usage.record(store, (memory for memory in page.shown if memory not in recalled), "shown")
    return _context(page.text(WHAT_TO_SAVE) if starts else page.text())


def post_tool(store: Store, event: Event) -> Reply:
    files = effects_of(store.host, event)
    paths = [*(path for path in files.reads if os.path.isfile(path)), *files.writes]
    names = _in_project(store, paths)
    linked = (
        store.stored(Filter(files=tuple(names), current=True), limit=_MOST_LINKED) if names else []
    )
    if not linked:
        return NOTHING
    # What is about this very file comes before what is about all of its kind.
    linked.sort(key=lambda memory: names.isdisjoint(split_anchor(e)[0] for e in memory.files))
    page = ContextBuilder()
    with open_session(store.host, event) as session:
        session.note_activity()
        unseen = session.unseen(linked)
        if not event.takes_context:
            session.put_off(ids=[memory.id for memory in unseen[:_MOST_AT_ONCE]])
            return NOTHING
        page.add_in_full([store.annotate(memory) for memory in unseen[:_MOST_AT_ONCE]])
        page.say_left_out(len({memory.identity for memory in unseen}))
        session.mark_shown(page.shown)
    usage.record(store, page.shown, "shown")
    return _context(page.text())


def _in_project(store: Store, paths: list[str]) -> set[str]:
    root = store.project.root
    spellings = (Path(s) for p in paths for s in (os.path.normpath(p), os.path.realpath(p)))
    return {path.relative_to(root).as_posix() for path in spellings if path.is_relative_to(root)}


def _still_there(store: Store, ids: list[str]) -> list[Memory]:
    found = []
    for memory_id in ids:
        with suppress(AgentmemError):
            found.append(store.get(memory_id))
    return found


def _unreadable(store: Store) -> str:
    files = {problem.path for problem in store.problems() if not problem.usable}
    if not files:
        return ""
    return f"agentmem cannot read {count(len(files), 'memory file')}. Run `agentmem doctor`."


def _context(text: str) -> Reply:
    return Reply("context", text) if text else NOTHING
