"""Tell which memories `agentmem export` has written into a rule file, as they read now."""

from collections.abc import Iterable

from agentmem.base.markers import EXPORT_MARKERS, EXPORT_NOTICE
from agentmem.store.memory import Memory


def exported_in(texts: Iterable[str], memories: Iterable[Memory]) -> list[Memory]:
    """Return the memories whose title and content are in the exported part of one of `texts`."""
    blocks = (text.partition(EXPORT_NOTICE)[2].partition(EXPORT_MARKERS[1])[0] for text in texts)
    items = [
        _squeezed(item.partition("\n### ")[0]) for block in blocks for item in block.split("\n- **")
    ]
    return [memory for memory in memories if any(_is_item(item, memory) for item in items)]


def _is_item(item: str, memory: Memory) -> bool:
    has_content = memory.title_says_it_all or item.endswith(_squeezed(memory.content))
    return item.startswith(f"{_squeezed(memory.title)}**") and has_content


def _squeezed(text: str) -> str:
    return " ".join(text.split())
