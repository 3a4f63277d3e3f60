"""Route a hook event to its handler.

Each handler is imported on demand, since imports are most of a hook's cost.
"""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agentmem.adapters.events import NOTHING, Event, Reply
from agentmem.base.database import with_recovery
from agentmem.base.host import Host
from agentmem.codeindex.parse.symbol_hash import symbol_hash
from agentmem.guards.effects import absolute
from agentmem.guards.turn_record import open_turn, start_turn
from agentmem.state.sessions import open_session, state_path

if TYPE_CHECKING:
    from agentmem.store.folders import Check
    from agentmem.store.store import Store


def handle(
    host: Host,
    event: Event,
    *,
    check: "Check | None" = None,
    before_saving: Callable[[Reply], None] | None = None,
) -> Reply:
    """Return the reply to an event.

    A server that answers a prompt gives its own `check` of the folders, and `before_saving`:
    see `inject.prompt`.
    """

    def send_early(reply: Reply) -> None:
        if before_saving:
            before_saving(_checked(host, reply))

    answer = partial(_route, host, event, check, send_early)
    # Damage to the session state can show anywhere in a handler, so the whole handler is repeated.
    return _checked(host, with_recovery(state_path(host), answer, answer, (sqlite3.DatabaseError,)))


def _checked(host: Host, reply: Reply) -> Reply:
    """Pass a reply through the secret filter. Every reply of every event does."""
    if not (reply.text or reply.notice):
        return reply
    from agentmem.outgoing.secrets import SecretFilter

    secrets = SecretFilter(host)
    return reply._replace(text=secrets.text(reply.text), notice=secrets.text(reply.notice))


def _route(
    host: Host, event: Event, check: "Check | None", before_saving: Callable[[Reply], None]
) -> Reply:
    if event.name == "session-end":
        with open_session(host, event) as session:
            session.end()
        return NOTHING
    if event.name == "compact" or event.compaction:
        with open_session(host, event) as session:
            session.note_compaction(event.compaction)
        if event.name == "compact":
            return NOTHING
    turn = None
    if event.name == "prompt" and event.prompt:  # a turn that the person interrupted had no end
        start_turn(host, event)
    if event.name == "turn-end":
        with open_turn(host, event) as turn:
            if not (turn["edits"] or turn["ran_programs"]):  # kept only if a command is required
                return NOTHING

    from agentmem.store.folders import has_signature
    from agentmem.store.store import Store

    # If the agent has no folder open, use the home folder, not the working directory:
    # some agents run hooks in their config folder.
    folder = absolute(host, event.folder, str(host.cwd)) if event.folder else host.home
    host = host._replace(cwd=Path(folder))
    with Store(host, symbols=symbol_hash, hurried=True, check=check or has_signature) as store:
        if event.name == "pre-tool":
            from agentmem.guards.calls.decision import pre_tool

            return pre_tool(store, event)
        if turn is not None:
            from agentmem.guards.requirements import turn_end

            return turn_end(store, event, turn)
        if event.name == "post-tool":
            return _post_tool(store, event)
        return _start_or_prompt(store, event, before_saving)


def _start_or_prompt(store: "Store", event: Event, before_saving: Callable[[Reply], None]) -> Reply:
    from agentmem.hooks import inject

    if event.name == "prompt":
        return inject.prompt(store, event, before_saving)
    return inject.session_start(store, event)


def _post_tool(store: "Store", event: Event) -> Reply:
    """Report a guarded file that the call changed. Only if there is none, give memories."""
    from agentmem.guards.changes import pending
    from agentmem.guards.requirements import note_tool_call

    with suppress(PermissionError):  # an unreadable store must not cost the report
        note_tool_call(store, event)
    report = NOTHING
    if (event.command or event.mcp) and (call := pending.claim(store.host, event)):
        from agentmem.guards.changes.watch import after_call

        report = after_call(store, event, call)
    elif event.writes and pending.has_running_call(store.host, event):
        from agentmem.guards.changes.watch import after_edit

        after_edit(store, event)
    if report.text and event.takes_context:
        return report
    if report.text:
        with open_session(store.host, event) as session:
            session.defer_report(report.text)
    from agentmem.hooks import inject

    reply = inject.post_tool(store, event)
    return reply._replace(notice=report.notice or reply.notice)
