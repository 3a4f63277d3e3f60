"""Count and log the guards that have stopped or reported something."""

from collections.abc import Sequence

from agentmem.adapters.events import Event
from agentmem.store import activity, usage
from agentmem.store.memory import Memory
from agentmem.store.store import Store


def record_hits(store: Store, event: Event, guards: Sequence[Memory], text: str, why: str) -> None:
    """Record that the agent was told `text` because of these guards."""
    usage.record(store, guards, "guard")
    given = [activity.Given(guard.id, why) for guard in guards]
    if given:
        activity.record(store, event.agent, event.session, "guard", text, given)
