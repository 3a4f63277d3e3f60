"""Redact secrets before a memory is truncated and passed on.

A file that was written by hand has not passed the secret check.
"""

from agentmem.base.secrets import redact
from agentmem.store.memory import Memory
from agentmem.store.values import first_sentence


def with_redacted_content(memory: Memory) -> Memory:
    """Redact the content. A derived title is derived again: a truncated secret is not detected."""
    content = redact(memory.content)
    is_derived = memory.title == first_sentence(memory.content)
    title = first_sentence(content) if is_derived else memory.title
    return memory._replace(title=title, content=content)
