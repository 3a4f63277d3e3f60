"""Detect whether a captured memory has been edited since, so that capture leaves it alone."""

from agentmem.base.text import short_hash
from agentmem.store.memory import Fields, Memory

_KEY = "digest"


def with_digest(fields: Fields) -> Fields:
    """Add a digest of the title and content to the metadata."""
    digest = _digest(fields["title"], fields["content"])
    return {**fields, "metadata": {**fields.get("metadata", {}), _KEY: digest}}


def is_unedited(memory: Memory) -> bool:
    """Whether a memory still matches its digest. Pinning it or making it a guard is an edit."""
    intact = memory.metadata.get(_KEY) == _digest(memory.title, memory.content)
    return intact and not memory.pinned and not memory.guard


def _digest(title: str, content: str) -> str:
    """Hash the text, ignoring white space, which an editor or git may change."""
    return short_hash(" ".join(f"{title} {content}".split()))
