"""Find the memories that a person should review, and record that they did."""

from agentmem.base.dates import today
from agentmem.store import usage
from agentmem.store.memory import AUTO_CAPTURE, CANDIDATE, Fields, Memory
from agentmem.store.read.stats import unused
from agentmem.store.store import Store
from agentmem.store.write.save import update


def needing_review(store: Store) -> list[tuple[Memory, list[str]]]:
    """Return each memory to review, with its reasons: stale, changed, auto-captured, unused."""
    memories = [m for m in store.memories() if m.scope != "org" and m.type != "handoff"]
    # A guard is useful even if it never stops an edit.
    idle = {memory.path for memory in unused(store, memories) if not memory.guard}
    waiting = []
    for memory in memories:
        reasons = list(memory.stale_flags)
        if memory.agent == AUTO_CAPTURE and "reviewed" not in memory.metadata:
            reasons.append("auto-captured")
        if memory.path in idle:
            reasons.append("unused")
        if reasons:
            waiting.append((memory, reasons))
    return waiting


def keep(store: Store, ref: str) -> None:
    """Mark a memory as reviewed. That counts as a use, and a captured one stops expiring."""
    memory = store.find(ref)
    usage.record(store, [memory], "read")
    if memory.agent == AUTO_CAPTURE:
        fields: Fields = {"metadata": {"reviewed": today()}, "expires": None}
        update(store, ref, {**fields, "tags": [tag for tag in memory.tags if tag != CANDIDATE]})
