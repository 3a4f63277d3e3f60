"""Which handler answers an event. Each is imported on demand: imports are most of a hook's cost."""

import sqlite3
from pathlib import Path

from agentmem.adapters.events import NOTHING, Event, Reply
from agentmem.base.host import Host
from agentmem.codeindex.parse.symbol_hash import symbol_hash
from agentmem.hooks.paths import absolute


def handle(host: Host, event: Event) -> Reply:
    try:
        return _route(host, event)
    except sqlite3.DatabaseError:  # the session's state was damaged, and is now discarded
        return _route(host, event)


def _route(host: Host, event: Event) -> Reply:
    if event.moment == "session-end":
        from agentmem.hooks.session_state import open_session

        with open_session(host, event) as session:
            session.end()
        return NOTHING

    from agentmem.store.store import Store

    # With no folder open, our own says nothing: some agents run hooks in their config folder.
    folder = absolute(host, event.folder, str(host.cwd)) if event.folder else host.home
    with Store(host._replace(cwd=Path(folder)), symbols=symbol_hash, hurried=True) as store:
        if event.moment == "pre-tool":
            from agentmem.hooks.guard import pre_tool

            return pre_tool(store, event)
        from agentmem.hooks import inject

        handlers = {"prompt": inject.prompt, "post-tool": inject.post_tool}
        return handlers.get(event.moment, inject.session_start)(store, event)
