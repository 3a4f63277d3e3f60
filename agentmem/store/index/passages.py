"""What the embedding model reads of a memory."""

from agentmem.base.text import short_hash
from agentmem.store.memory import Memory

# Raise this when `split` changes: every vector is then made again.
VERSION = 1
# A small model blurs a long text, so each passage of one gets its own vector.
_PASSAGE_WORDS = 100
_MOST_PASSAGES = 8
_MOST_CHARACTERS = 8000


def key(memory: Memory) -> int:
    """The same for any memory with the same text, in whichever project or file."""
    text = "\0".join((memory.title, memory.description, memory.content[:_MOST_CHARACTERS]))
    return int(short_hash(text), 16)


def split(memory: Memory) -> list[str]:
    words = f"{memory.description} {memory.content[:_MOST_CHARACTERS]}".split()
    starts = range(0, max(len(words), 1), _PASSAGE_WORDS)[:_MOST_PASSAGES]
    texts = (" ".join(words[start : start + _PASSAGE_WORDS]) for start in starts)
    title = " ".join(memory.title.split()).rstrip(".…")
    return [text if text.startswith(title) else f"{title}. {text}" for text in texts]
