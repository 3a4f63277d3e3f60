"""A subagent starts: give the pinned memories and the guards."""

from agentmem.adapters.events import NOTHING, Reply
from agentmem.hooks.overview import give_overview
from agentmem.hooks.request import Request
from agentmem.outgoing.view import for_agent


def handle(request: Request) -> Reply:
    with request.open_store() as store:
        return give_overview(for_agent(store, request.event.agent), request.event) or NOTHING
