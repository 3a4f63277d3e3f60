"""The agent compacts its context: every memory can be given again."""

from agentmem.adapters.events import NOTHING, Reply
from agentmem.hooks.request import Request
from agentmem.state.sessions import open_session


def handle(request: Request) -> Reply:
    with open_session(request.host, request.event) as session:
        session.note_compaction(request.event.compaction)
    return NOTHING
