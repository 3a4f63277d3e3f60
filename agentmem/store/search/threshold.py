"""The gate's first test: whether a match has enough evidence in itself.

The constants are tuned on the prompts in fixtures/recall, apart from held-out/. Chance matches
score higher with more memories and more parts to a prompt, so the thresholds rise with both.
"""

import math
from typing import NamedTuple

from agentmem.store.search.bm25 import Match
from agentmem.store.search.query import Query

# Evidence is counted in words: a distinctive word that both texts hold is 1.
_HEAD_EVIDENCE = 0.2
# A body with more terms than this shares some with any prompt, so they count for less.
_LONG_BODY, _MAX_DILUTION = 60, 2
# The rarity at which a word counts in full, and how that grows past a store of about 600.
_RARE, _RARE_GROWTH, _RARE_FROM_SCALE = 2.0, 2.5, 6.5

# By words: one shared word is enough only if the prompt says little else.
_MIN_EVIDENCE = 0.9
_PER_UNMATCHED = 0.23
_PER_SCALE, _SMALLEST_SCALE, _MAX_FOR_SCALE = 0.28, 3.5, 0.8
_PER_PARTS = 0.08
_MORE_FOR_PASTED = 0.6

# By meaning: a cosine, helped by shared words and by distinctive words in the prompt.
_COSINE_PER_SHARED, _COSINE_PER_DISTINCTIVE, _MAX_WORDS = 0.12, 0.05, 3
_COSINE_PER_CROWDING = 0.3
_MIN_COSINE, _COSINE_PER_SCALE, _COSINE_PER_PARTS = 0.40, 0.033, 0.03
# With this much evidence to spare, words decide: the model knows little of a project's names.
_DECISIVE_MARGIN = 0.5
# Below this cosine, or this share of its crowding, a memory with no shared word is not a result.
_RELATED, _RELATED_PER_CROWDING = 0.25, 0.6


class Closeness(NamedTuple):
    """The semantic similarity of a memory to a query."""

    cosine: float
    # The memory's mean cosine to its neighbours. A high one also matches many prompts.
    crowding: float
    # How far the cosine is above the store's mean, in standard deviations.
    z_score: float = 0
    # The number of the memory's words before its closest passage.
    words_before: int = 0


class ThresholdResult(NamedTuple):
    """The evidence that a match has, and the evidence that it needs."""

    has: float
    needs: float

    @property
    def passes(self) -> bool:
        return self.has >= self.needs


def check_threshold(
    query: Query, match: Match, close: Closeness | None, parts: int
) -> ThresholdResult:
    """Compare a match's evidence with what it needs.

    `close` is None without the embedding model. `parts` is the number of parts in the prompt.
    """
    for_one_part = _evidence_needed(query, match)
    words = ThresholdResult(_evidence(query, match), for_one_part + _PER_PARTS * math.log(parts))
    # The margin is larger than the rise for any number of parts, so the two are not added.
    is_decisive = words.has >= for_one_part + _DECISIVE_MARGIN
    # "go on" is similar to many memories, but has no subject.
    if close is None or not query.distinctive or is_decisive:
        return words
    has = close.cosine + _COSINE_PER_SHARED * min(words.has, _MAX_WORDS)
    has += _COSINE_PER_DISTINCTIVE * min(query.distinctive, _MAX_WORDS)
    needs = _MIN_COSINE + _COSINE_PER_CROWDING * close.crowding
    needs += _COSINE_PER_SCALE * query.scale + _COSINE_PER_PARTS * math.log(parts)
    return ThresholdResult(has, needs)


def is_related(close: Closeness) -> bool:
    """Whether a memory that shares no word is similar enough to be a search result."""
    return close.cosine >= max(_RELATED, _RELATED_PER_CROWDING * close.crowding)


def _evidence(query: Query, match: Match) -> float:
    rare = min(_RARE + _RARE_GROWTH * max(query.scale - _RARE_FROM_SCALE, 0), query.scale - 0.5)
    in_head = sum(each.term.weight for each in match.shared if each.in_head and each.exact)
    evidence = _weigh(query, match, rare) + match.pairs + _HEAD_EVIDENCE * min(in_head, 1)
    if not any(each.term.distinctive for each in match.shared):
        evidence = min(evidence, in_head)  # "run the tests" matches only by title or tags
    dilution = min(math.pow(max(match.length / _LONG_BODY, 1), 0.25), _MAX_DILUTION)
    return max(evidence / dilution, min(evidence, in_head * (1 + _HEAD_EVIDENCE)))


def _evidence_needed(query: Query, match: Match) -> float:
    unmatched = max(sum(query.weights) - _weigh(query, match, rare=0), 0)
    needs = _MIN_EVIDENCE + _PER_UNMATCHED * math.log1p(unmatched)
    if unmatched > 0.5 or not query.distinctive:  # a full match needs no more in a large store
        needs += min(_PER_SCALE * max(query.scale - _SMALLEST_SCALE, 0), _MAX_FOR_SCALE)
    return needs + _MORE_FOR_PASTED * query.part.pasted


def _weigh(query: Query, match: Match, rare: float) -> float:
    """Sum the weights of the shared words, scaling down those with a rarity below `rare`."""
    names = [0.0] * len(query.weights)
    for each in match.shared:
        term = each.term
        share = 1 if term.rarity >= rare else term.rarity / rare
        names[term.place] += term.weight * share * each.strength
    return sum(map(min, names, query.weights))
