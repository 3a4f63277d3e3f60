"""Telling what capture wrote from what somebody has since edited, which it must leave alone."""

from agentmem.base.text import short_hash
from agentmem.store.memory import Fields, Memory

_KEY = "digest"


def with_digest(fields: Fields) -> Fields:
    digest = _digest(fields["title"], fields["content"])
    return {**fields, "metadata": {**fields.get("metadata", {}), _KEY: digest}}


def is_unedited(memory: Memory) -> bool:
    """Pinning it or making it a guard takes it over too."""
    intact = memory.metadata.get(_KEY) == _digest(memory.title, memory.content)
    return intact and not memory.pinned and not memory.guard


def _digest(title: str, content: str) -> str:
    """Blind to white space, which an editor or git may change."""
    return short_hash(" ".join(f"{title} {content}".split()))
