"""A session ends. Capture is started for it, as after a turn."""

from agentmem.adapters.events import NOTHING, Reply
from agentmem.hooks.request import Request
from agentmem.state.sessions import open_session


def handle(request: Request) -> Reply:
    with open_session(request.host, request.event) as session:
        session.end()
    return NOTHING
