"""Split a memory into the passages that the embedding model reads."""

from agentmem.base.text import short_hash
from agentmem.store.memory import Memory

# Raise this when `split` changes: every vector is then made again.
VERSION = 1
# A small model represents a long text poorly, so each passage gets its own vector.
WORDS = 100
_MAX_PASSAGES = 8
_MAX_CHARACTERS = 8000


def key(memory: Memory) -> int:
    """Return the vector cache key, which depends only on the memory's text."""
    text = "\0".join((memory.title, memory.description, memory.content[:_MAX_CHARACTERS]))
    return int(short_hash(text), 16)


def split(memory: Memory) -> list[str]:
    """Return the passages of a memory, each starting with its title."""
    words = f"{memory.description} {memory.content[:_MAX_CHARACTERS]}".split()
    starts = range(0, max(len(words), 1), WORDS)[:_MAX_PASSAGES]
    texts = (" ".join(words[start : start + WORDS]) for start in starts)
    title = " ".join(memory.title.split()).rstrip(".…")
    return [text if text.startswith(title) else f"{title}. {text}" for text in texts]
