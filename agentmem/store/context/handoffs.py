"""Build and find handoffs: the note that one session leaves for the next.

Saving one replaces the previous one; see `write/save.py`.
"""

import os
import time
from collections.abc import Sequence

from agentmem.base.dates import DAY, to_seconds
from agentmem.store.memory import Fields, Memory
from agentmem.store.store import Filter, Store

SHOWN_DAYS = 7


def handoff_fields(summary: str, next_steps: str = "", files: Sequence[str] = ()) -> Fields:
    """Return the fields to pass to `save.add` for a handoff."""
    content = f"{summary}\n\nNext: {next_steps}" if next_steps.strip() else summary
    return {"type": "handoff", "content": content, "files": files}


def latest_handoff(store: Store) -> Memory | None:
    """Return this branch's recent handoff, or else the newest recent one of any branch."""
    oldest = time.time() - (SHOWN_DAYS + 1) * DAY  # a day counts from its start
    recent = [
        memory
        for memory in store.stored(Filter(type="handoff", current=True), limit=100)
        if memory.scope in ("local", "team") and _saved_at(memory) > oldest
    ]
    here = [memory for memory in recent if memory.metadata.get("branch") == store.project.branch]
    return store.annotate((here or recent)[0]) if recent else None


def _saved_at(memory: Memory) -> float:
    if memory.date:
        return to_seconds(memory.date)
    try:
        return os.path.getmtime(memory.path)
    except OSError:
        return 0
