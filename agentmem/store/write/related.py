"""Find the memories that a newly saved one may repeat or replace."""

from collections.abc import Callable, Sequence, Set
from functools import cache
from typing import Any, NamedTuple

from agentmem.store.budget import QUICK
from agentmem.store.index import fts
from agentmem.store.index.tokenizer import terms
from agentmem.store.index.wordlists import EVERYDAY, SMALL_TALK
from agentmem.store.memory import Memory
from agentmem.store.search.languages import FOREIGN_GRAMMAR
from agentmem.store.store import Filter, Hit, Store

_MAX_SIMILAR, _MAX_RELATED = 3, 5
_COMPARED_CHARACTERS = 1000
# A match for a search is not enough: "Never run npm" matches every note that mentions npm. The
# shared words must be this share of both texts or of both titles, or the cosine this high.
_TEXT_SHARE, _TITLE_SHARE, _MIN_COSINE = 0.3, 0.5, 0.7


class Saved(NamedTuple):
    """A saved memory, and the existing ones that are related to it."""

    memory: Memory
    # Memories on the same files or in similar words, which the new one may repeat or replace.
    related: Sequence[Memory] = ()

    def to_json(self) -> dict[str, Any]:
        return {**self.memory.to_json(), "related": [each.to_json() for each in self.related]}


def related_to(store: Store, memory: Memory) -> list[Memory]:
    """Return a few current memories that say much the same, or are on the same files."""
    wanted = Filter(current=True)
    hits = store.search(_text(memory), wanted, limit=_MAX_SIMILAR + 1, budget=QUICK, whole=True)
    subject = cache(_subject)  # the saved memory is in every comparison
    candidates = (hit for hit in hits if hit.memory.id != memory.id)
    similar = [hit.memory for hit in candidates if _is_alike(memory, hit, subject)]
    same_files = store.about_files(memory.files[:20], limit=_MAX_SIMILAR + 1)
    others = {each.path: each for each in (*similar, *same_files) if each.id != memory.id}
    return list(others.values())[:_MAX_RELATED]


def _is_alike(memory: Memory, hit: Hit, subject: Callable[[str], Set[str]]) -> bool:
    return (
        hit.cosine >= _MIN_COSINE
        or set(terms(memory.title)) == set(terms(hit.memory.title)) != set()
        or _overlap(subject(memory.title), subject(hit.memory.title)) >= _TITLE_SHARE
        or _overlap(subject(_text(memory)), subject(_text(hit.memory))) >= _TEXT_SHARE
    )


def _text(memory: Memory) -> str:
    return f"{memory.title}\n{memory.content[:_COMPARED_CHARACTERS]}"


def _subject(text: str) -> set[str]:
    """Return the stems of the words that say what a text is about."""
    words = {word for word in terms(text) if word not in SMALL_TALK and word not in FOREIGN_GRAMMAR}
    return set(fts.stems(words).values()) - _everyday_stems()


@cache
def _everyday_stems() -> frozenset[str]:
    return frozenset(fts.stems(EVERYDAY).values())


def _overlap(one: Set[str], other: Set[str]) -> float:
    """Return the Dice coefficient of two sets. One word in common is chance, and counts as none."""
    shared = len(one & other)
    return 2 * shared / (len(one) + len(other)) if shared > 1 else 0
