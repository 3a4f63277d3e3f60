"""A tool is about to run: deny it, or have the person asked, if a guard applies."""

from agentmem.adapters.events import Reply
from agentmem.guards.calls.decision import decide
from agentmem.hooks.request import Request


def handle(request: Request) -> Reply:
    with request.open_store() as store:
        return decide(store, request.event)
