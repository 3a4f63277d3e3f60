"""Give the agent memories: at session start, on a prompt, and after a tool call."""

from collections.abc import Callable
from contextlib import suppress

from agentmem.adapters import registry
from agentmem.adapters.events import NOTHING, Event, Reply
from agentmem.base.errors import AgentmemError
from agentmem.hooks.delivery import ChosenMemory, Delivery, assemble, deliver, reply_with, unseen
from agentmem.outgoing.view import for_agent
from agentmem.state.sessions import Session, open_session
from agentmem.store.context import on_action
from agentmem.store.context.builder import (
    CONTEXT_BYTES,
    WHAT_TO_SAVE,
    ContextBuilder,
    Overview,
    overview,
)
from agentmem.store.context.excerpts import matching_part
from agentmem.store.memory import Memory
from agentmem.store.store import Store

_MAX_PER_TOOL_CALL = 10


def session_start(store: Store, event: Event) -> Reply:
    """Reply with the overview of the memories, once for each start of a session or subagent."""
    for_agent(store, event.agent)
    for_subagent = event.name == "subagent-start"
    found = overview(store, for_subagent=for_subagent)
    # Not every subagent loads the instruction files.
    loaded = [] if for_subagent else _loaded_by_agent(store, event, found)
    builder = ContextBuilder()
    with open_session(store.host, event) as session:
        if not session.claim_start(event.start_reason, store.generation()):
            return NOTHING
        if not event.takes_context:
            session.defer(start=True)
            return NOTHING
        found = _without(found, loaded, session)
        if event.start_reason == "resume":  # the earlier context is still there
            new = session.unseen(found.in_full)
            seen = [memory for memory in found.in_full if memory not in new]
            found = found._replace(in_full=new, newest=[*seen, *found.newest])
        builder.add_overview(found)
        session.mark_shown(builder.shown)
    if for_subagent:
        return deliver(store, event, assemble(builder, _overview_offers(found)))
    # No other event needs these.
    from agentmem.hooks.start_notice import start_notice
    from agentmem.store.write.housekeeping import clear_in_passing

    clear_in_passing(store)
    reply = deliver(store, event, assemble(builder, _overview_offers(found), WHAT_TO_SAVE))
    return reply._replace(notice=start_notice(store))


def prompt(
    store: Store, event: Event, before_saving: Callable[[Reply], None] = lambda reply: None
) -> Reply:
    """Reply with the memories that match the prompt, and with any context that was deferred.

    If `before_saving` raises, nothing counts as shown, and the event can be handled again.
    """
    for_agent(store, event.agent)
    with open_session(store.host, event) as session:
        if event.prompt:
            session.count_message()
        touched = session.touched
    if not event.takes_context:
        before_saving(NOTHING)
        return NOTHING
    # What is slow comes first: other hooks wait while the session is open.
    generation = store.generation()
    offers, linked_odds = _recalled(store, event.prompt, touched)
    with open_session(store.host, event) as session:
        needs_overview, deferred_ids = session.take_deferred()
        if event.covers_start and not session.has_started:
            needs_overview = session.claim_start("", generation)
        session.note_activity()
        if linked_odds:
            session.note_task(on_action.updated_task(session.task, linked_odds))
        offers += _deferred(store, deferred_ids)
        delivery = _for_prompt(store, event, session, offers, needs_overview)
        if report := session.take_report():  # of changed files, which a tool's hook could not give
            delivery = delivery._replace(text=f"{report}\n{delivery.text}".strip())
        before_saving(reply_with(store, event, delivery))
    return deliver(store, event, delivery)


def _for_prompt(
    store: Store, event: Event, session: Session, offers: list[ChosenMemory], with_overview: bool
) -> Delivery:
    """Put together what the agent does not have yet, and mark it as shown."""
    builder = ContextBuilder()
    if with_overview:
        found = overview(store)
        found = _without(found, _loaded_by_agent(store, event, found), session)
        builder.add_in_full(unseen(session, offers), keep=CONTEXT_BYTES // 2)
        builder.add_overview(found)
        delivery = assemble(builder, offers + _overview_offers(found), WHAT_TO_SAVE)
    else:
        builder.add_in_full(unseen(session, offers))
        delivery = assemble(builder, offers)
    session.mark_shown(builder.shown)
    return delivery


def post_tool(store: Store, event: Event) -> Reply:
    """Reply with the memories for the files, the command or the failure of a tool call."""
    from agentmem.hooks.after_tool import choose  # no other event needs the shell's parser

    offers, left_out = choose(for_agent(store, event.agent), event)
    if not offers and not left_out.size:
        return NOTHING
    builder = ContextBuilder()
    with open_session(store.host, event) as session:
        session.note_activity()
        new = unseen(session, offers)
        if not event.takes_context:
            session.defer(ids=[memory.id for memory in new[:_MAX_PER_TOOL_CALL]])
            return NOTHING
        builder.add_in_full([store.annotate(memory) for memory in new[:_MAX_PER_TOOL_CALL]])
        # The agent is told once about a folder, and not again at each of its files.
        is_news = left_out.size > 0 and session.first_in_window(f"counted {left_out.key}")
        builder.say_left_out(len({memory.identity for memory in new}) + is_news * left_out.size)
        builder.name_sources(left_out.files if is_news else ())
        session.mark_shown(builder.shown)
    return deliver(store, event, assemble(builder, offers))


def _recalled(
    store: Store, message: str, touched: list[str]
) -> tuple[list[ChosenMemory], dict[str, float]]:
    if not message.strip():
        return [], {}
    hits, linked_odds = store.match_prompt(message, touched)
    offers = [
        ChosenMemory(matching_part(hit), "prompt", f"matches the prompt: {hit.verdict}", hit.memory)
        for hit in hits
        if hit.confident
    ]
    return offers, linked_odds


def _deferred(store: Store, ids: list[str]) -> list[ChosenMemory]:
    found = []
    for memory_id in ids:
        with suppress(AgentmemError):
            found.append(ChosenMemory(store.get(memory_id), "deferred", "for an earlier tool call"))
    return found


def _overview_offers(found: Overview) -> list[ChosenMemory]:
    return [
        *(
            ChosenMemory(m, "start", "pinned" if m.pinned else "the latest handoff")
            for m in found.in_full
        ),
        *(ChosenMemory(memory, "start", "a guard") for memory in found.guards),
        *(ChosenMemory(memory, "start", f"about {found.folder}") for memory in found.here),
        *(ChosenMemory(memory, "start", "recent") for memory in found.newest),
    ]


def _loaded_by_agent(store: Store, event: Event, found: Overview) -> list[Memory]:
    """Return the pinned memories that `export` wrote into a file that this agent loads itself."""
    pinned = [memory for memory in found.in_full if memory.pinned]
    if not pinned or event.agent not in registry.NAMES:
        return []
    from agentmem.rules.loading import texts_at_start
    from agentmem.store.context.exported import exported_in

    return exported_in(texts_at_start(registry.get(event.agent), store.project.root), pinned)


def _without(found: Overview, loaded: list[Memory], session: Session) -> Overview:
    """Take out the memories that the agent has loaded itself, and count them as shown."""
    session.mark_shown(loaded)
    in_full = [memory for memory in found.in_full if memory not in loaded]
    # A guard is still listed as one.
    return found._replace(in_full=in_full, total=found.total - sum(not m.guard for m in loaded))
