"""A subagent starts: give the pinned memories and the guards."""

from agentmem.adapters.events import NOTHING, Reply
from agentmem.hooks.overview import give_overview
from agentmem.hooks.request import Request
from agentmem.outgoing.view import for_agent
from agentmem.store.context.builder import overview


def handle(request: Request) -> Reply:
    with request.open_store() as store:
        found = overview(for_agent(store, request.event.agent), for_subagent=True)
        return give_overview(store, request.event, found) or NOTHING
