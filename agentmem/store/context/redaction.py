"""A memory that is about to be cut short and passed on. One written by hand has passed no check."""

from agentmem.base.secrets import redact
from agentmem.store.memory import Memory
from agentmem.store.values import first_sentence


def with_redacted_content(memory: Memory) -> Memory:
    """A title cut from the content is made again, since half a secret is not recognised."""
    content = redact(memory.content)
    is_derived = memory.title == first_sentence(memory.content)
    title = first_sentence(content) if is_derived else memory.title
    return memory._replace(title=title, content=content)
