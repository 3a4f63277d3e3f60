"""Choose the memories that hooks add to an agent's context, and fit them in a size limit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentmem.base.text import count
from agentmem.store.context import markup
from agentmem.store.context.handoffs import latest_handoff
from agentmem.store.memory import Memory
from agentmem.store.store import Filter, Store

# Every agent takes 10,000 bytes. The rest is room for the wrapper and its closing lines.
CONTEXT_BYTES = 9000
INDEX_LENGTH = 50
WHAT_TO_SAVE = (
    "Save with memory_write what a later session should know: preferences, decisions with their "
    "reasons, gotchas. Not what the code or git already says."
)
# A truncated memory shorter than this says less than its index line.
_MIN_TRUNCATED_LENGTH = 400
_CURRENT = Filter(current=True, candidates=False)


class Overview(NamedTuple):
    """The memories that a session starts with."""

    in_full: list[Memory]
    guards: list[Memory]
    newest: list[Memory]
    total: int


def overview(store: Store, *, for_subagent: bool = False) -> Overview:
    """Select the memories for a session's start. A subagent gets only pins and guards."""
    pinned = store.memories(_CURRENT._replace(pinned=True), limit=INDEX_LENGTH)
    guards = store.memories(Filter(guards=True), limit=INDEX_LENGTH)
    if for_subagent:
        total = store.count(_CURRENT._replace(pinned=True, guards=False))
        return Overview(pinned, guards, [], total + store.count(Filter(guards=True)))
    handoff = latest_handoff(store)
    others = _CURRENT._replace(pinned=False, guards=False)
    newest = store.memories(others, limit=INDEX_LENGTH + bool(handoff))
    return Overview(
        [handoff, *pinned] if handoff else pinned, guards, newest, store.count(_CURRENT)
    )


class ContextBuilder:
    """Builds context text under a size limit, and counts the memories that do not fit."""

    def __init__(self, room: int = CONTEXT_BYTES) -> None:
        self.room = room
        self.parts: list[str] = []
        self.shown: list[Memory] = []
        self._included: set[object] = set()

    def add_in_full(self, memories: Sequence[Memory], *, keep: int = 0) -> None:
        """Add each memory whole, truncated or as one line, leaving `keep` bytes free."""
        memories = self._not_included(memories)
        texts: dict[object, str] = {}
        for memory in memories:
            if _size(text := markup.full(memory, most=CONTEXT_BYTES)) <= self.room - keep:
                texts[memory.identity] = self._reserve(text)
        too_long = [memory for memory in memories if memory.identity not in texts]
        for place, memory in enumerate(too_long):
            if text := _truncated(memory, (self.room - keep) // (len(too_long) - place)):
                texts[memory.identity] = self._reserve(text)
        self.parts += [texts[memory.identity] for memory in memories if memory.identity in texts]
        self.shown += [memory for memory in memories if memory.identity in texts]
        self._included.update(texts)
        self.add_lines("Too long to show here (memory_read):", memories)

    def add_lines(self, heading: str, memories: Sequence[Memory], *, keep: int = 0) -> None:
        """Add a heading and one line for each memory that fits, leaving `keep` bytes free."""
        for memory in self._not_included(memories):
            text = f"{heading}\n{markup.line(memory)}" if heading else markup.line(memory)
            if _size(text) > self.room - keep:
                break
            self.parts.append(self._reserve(text))
            self._included.add(memory.identity)
            heading = ""

    def add_overview(self, found: Overview) -> None:
        self.add_in_full(found.in_full, keep=min(self.room // 4, 150 * found.total))
        heading = "Guards (edits to these files are stopped):"
        self.add_lines(heading, found.guards, keep=min(self.room // 3, 150 * len(found.newest)))
        self.add_lines("Index, newest first (memory_read shows one):", found.newest)
        self.say_left_out(found.total)

    def say_left_out(self, total: int) -> None:
        """Add a line that says how many of `total` memories were not included."""
        if (left := total - len(self._included)) > 0:
            self.parts.append(
                f"{count(left, 'more memory', 'more memories')} left out: use memory_search."
            )

    def text(self, *closing: str) -> str:
        caution = [markup.CAUTION] if self.parts else []
        return markup.wrap([*caution, *self.parts, *closing]) if self.parts or closing else ""

    def _not_included(self, memories: Iterable[Memory]) -> list[Memory]:
        return list({m.identity: m for m in memories if m.identity not in self._included}.values())

    def _reserve(self, text: str) -> str:
        self.room -= _size(text)
        return text


def _truncated(memory: Memory, room: int) -> str:
    most = room
    while most >= _MIN_TRUNCATED_LENGTH:
        if _size(text := markup.full(memory, most=most)) <= room:
            return text
        most = most * 9 // 10
    return ""


def _size(text: str) -> int:
    return len(text.encode()) + 1
