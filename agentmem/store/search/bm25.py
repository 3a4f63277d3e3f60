"""Score a memory's words against a query with BM25."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from agentmem.store.index import fts
from agentmem.store.search.query import SHORTEST_PREFIX, Query, Term

# BM25's k1, at the usual length. Notes are short, so a repeated word adds little.
_SATURATION = 0.6
_USUAL_LENGTH = 20
_HEAD_WEIGHT = 1.5
# What a prefix match is worth, relative to an exact one. Stems that differ by a letter or two are
# mostly forms of one word (`config`, `configuration`), and others seldom are (`flag`, `flagship`).
_CLOSE_PREFIX, _CLOSE_LETTERS, _DISTANT_PREFIX = 0.5, 2, 0.15
# Two words that are neighbours in both texts.
_PAIR_WEIGHT = 0.15


class StemCounts(NamedTuple):
    """The weighted counts of those stems of a memory that the queries could match."""

    counts: dict[str, float]
    head: set[str]
    pairs: set[tuple[str, str]]
    length: int
    head_length: int = 0


class SharedTerm(NamedTuple):
    """A query term that the memory contains."""

    term: Term
    # False when one word is only the start of the other.
    exact: bool
    in_head: bool
    # The memory's stem that matched.
    stem: str = ""

    @property
    def strength(self) -> float:
        """How much the match counts: 1 for a whole word, and far less for a prefix."""
        if self.exact:
            return 1
        is_close = abs(len(self.stem) - len(self.term.stem)) <= _CLOSE_LETTERS
        return _CLOSE_PREFIX if is_close else _DISTANT_PREFIX


class Match(NamedTuple):
    """The result of scoring one memory against one query."""

    # BM25, scaled to compare across stores and queries: a good match has about 1.
    score: float
    shared: list[SharedTerm]
    # The weight of the neighbours that both texts have.
    pairs: float
    length: int
    # The number of distinct terms in the title and tags.
    head_length: int = 0


def count(
    entries: Mapping[int, fts.IndexedTerms], queries: Sequence[Query]
) -> dict[int, StemCounts]:
    """Count the relevant stems of each memory, once for all queries."""
    # Stemming only changes endings, so most words can be ruled out without it.
    starts = {term.text[:2] for query in queries for term in query.terms}
    starts |= {term.stem[:2] for query in queries for term in query.terms}
    seen = {text for entry in entries.values() for text in entry.head + entry.body}
    stems = fts.stems([text for text in seen if text[:2] in starts])
    return {row: _stem_counts(entry, stems) for row, entry in entries.items()}


def match(query: Query, memory: StemCounts) -> Match:
    damping = _SATURATION * math.sqrt(memory.length / _USUAL_LENGTH)
    bm25, shared = 0.0, []
    for term, stem in _matching_stems(query.terms, memory.counts):
        found = SharedTerm(term, stem == term.stem, stem in memory.head, stem)
        weight, times = term.weight * found.strength, memory.counts[stem]
        bm25 += weight * term.rarity * times * (_SATURATION + 1) / (times + damping)
        shared.append(found)
    pairs = _PAIR_WEIGHT * sum(query.pairs[pair] for pair in query.pairs if pair in memory.pairs)
    score = (bm25 / query.scale + pairs) / math.sqrt(max(sum(query.weights), 4))
    return Match(score, shared, pairs, memory.length, memory.head_length)


def _stem_counts(entry: fts.IndexedTerms, stems: Mapping[str, str]) -> StemCounts:
    head, body = ([stems.get(text, "") for text in texts] for texts in entry)
    counts: dict[str, float] = {}
    for found, weight in ((head, _HEAD_WEIGHT), (body, 1)):
        for stem in filter(None, found):
            counts[stem] = counts.get(stem, 0) + weight
    pairs = {*pairwise(head), *pairwise(body)}
    return StemCounts(counts, set(head), pairs, len(head) + len(body), len(set(entry.head)))


def _matching_stems(
    terms: Sequence[Term], stems: Mapping[str, float]
) -> Iterator[tuple[Term, str]]:
    """Yield each term that the memory contains, with the stem that it matches there."""
    by_start: dict[str, list[str]] = {}
    for stem in stems:
        if len(stem) >= SHORTEST_PREFIX and stem.isalpha():
            by_start.setdefault(stem[:SHORTEST_PREFIX], []).append(stem)
    for term in terms:
        if term.stem in stems:
            yield term, term.stem
            continue
        for stem in by_start.get(term.stem[:SHORTEST_PREFIX], ()):
            is_prefix = term.text.isalpha() and _shares_prefix(term.stem, stem)
            if is_prefix and not _is_part(stem, term, terms):
                yield term, stem
                break


def _is_part(stem: str, term: Term, terms: Sequence[Term]) -> bool:
    """Whether `stem` is another part of the same name, as `type` is of `TypeScript`.

    It must not count a second time as a prefix.
    """
    return any(other.place == term.place and other.stem == stem for other in terms)


def _shares_prefix(one: str, other: str) -> bool:
    """Whether one stem is a prefix of the other. `y` equals `i`: `deploy` stems to `deploi`."""
    shorter, longer = sorted((one, other), key=len)
    return longer.replace("y", "i").startswith(shorter.replace("y", "i"))
