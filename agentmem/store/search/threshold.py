"""Whether a match is good enough to put before an agent that did not ask for it.

The numbers are set on the prompts in fixtures/recall, apart from held-out/. Chance matches get
better with more memories and more parts to a prompt, so the bars rise with both.
"""

import math
from typing import NamedTuple

from agentmem.store.search.bm25 import Match
from agentmem.store.search.query import Query

# Evidence is counted in words: a telling word that both texts hold is 1.
_PREFIX_EVIDENCE = 0.5
_HEAD_EVIDENCE = 0.2
# A body with more terms than this shares some with any prompt, so they count for less.
_LONG, _MOST_DILUTION = 60, 2
# The rarity at which a word counts in full, and how that grows past a store of about 600.
_RARE, _RARE_GROWTH, _RARE_FROM_SCALE = 2.0, 2.5, 6.5

# By words: one shared word is enough only if the prompt says little else.
_LEAST_EVIDENCE = 0.9
_PER_UNMATCHED = 0.23
_PER_SCALE, _SMALLEST_SCALE, _MOST_FOR_SCALE = 0.28, 3.5, 0.8
_PER_PARTS = 0.08
_MORE_FOR_PASTED = 0.6

# By meaning: a cosine, helped by shared words and by a prompt that is about something.
_COSINE_PER_SHARED, _COSINE_PER_TELLING, _MOST_WORDS = 0.12, 0.05, 3
_COSINE_PER_CROWDING = 0.3
_LEAST_COSINE, _COSINE_PER_SCALE, _COSINE_PER_PARTS = 0.40, 0.033, 0.03
# With this much evidence to spare, words decide: the model knows little of a project's names.
_OVERRULING = 1.0
# Below this cosine, or its crowding's share, a memory that shares no word is no search result.
_RELATED, _RELATED_PER_CROWDING = 0.25, 0.6


class Closeness(NamedTuple):
    cosine: float
    # The memory's mean cosine to its neighbours. One that is like many is like many prompts too.
    crowding: float


class ThresholdResult(NamedTuple):
    has: float
    needs: float

    @property
    def passes(self) -> bool:
        return self.has >= self.needs


def check_threshold(
    query: Query, match: Match, close: Closeness | None, parts: int
) -> ThresholdResult:
    """`close` is None without the model. `parts` is how many the prompt has."""
    words = ThresholdResult(_evidence(query, match), _evidence_needed(query, match, parts))
    # "go on" is close in meaning to much, and about nothing.
    if close is None or not query.telling or words.has >= words.needs + _OVERRULING:
        return words
    has = close.cosine + _COSINE_PER_SHARED * min(words.has, _MOST_WORDS)
    has += _COSINE_PER_TELLING * min(query.telling, _MOST_WORDS)
    needs = _LEAST_COSINE + _COSINE_PER_CROWDING * close.crowding
    needs += _COSINE_PER_SCALE * query.scale + _COSINE_PER_PARTS * math.log(parts)
    return ThresholdResult(has, needs)


def is_related(close: Closeness) -> bool:
    return close.cosine >= max(_RELATED, _RELATED_PER_CROWDING * close.crowding)


def _evidence(query: Query, match: Match) -> float:
    rare = min(_RARE + _RARE_GROWTH * max(query.scale - _RARE_FROM_SCALE, 0), query.scale - 0.5)
    in_head = sum(each.term.weight for each in match.shared if each.in_head and each.exact)
    evidence = _weigh(query, match, rare) + match.pairs + _HEAD_EVIDENCE * min(in_head, 1)
    if not any(each.term.telling for each in match.shared):
        evidence = min(evidence, in_head)  # "run the tests" is about a memory so titled, no other
    dilution = min(math.pow(max(match.length / _LONG, 1), 0.25), _MOST_DILUTION)
    return max(evidence / dilution, min(evidence, in_head * (1 + _HEAD_EVIDENCE)))


def _evidence_needed(query: Query, match: Match, parts: int) -> float:
    unmatched = max(sum(query.weights) - _weigh(query, match, rare=0), 0)
    needs = _LEAST_EVIDENCE + _PER_UNMATCHED * math.log1p(unmatched)
    if unmatched > 0.5 or not query.telling:  # a store of any size answers its own words
        needs += min(_PER_SCALE * max(query.scale - _SMALLEST_SCALE, 0), _MOST_FOR_SCALE)
    return needs + _PER_PARTS * math.log(parts) + _MORE_FOR_PASTED * query.part.pasted


def _weigh(query: Query, match: Match, rare: float) -> float:
    """The weight of the shared words. One whose rarity is below `rare` counts in proportion."""
    names = [0.0] * len(query.weights)
    for term, exact, _ in match.shared:
        share = 1 if term.rarity >= rare else term.rarity / rare
        names[term.place] += term.weight * share * (1 if exact else _PREFIX_EVIDENCE)
    return sum(map(min, names, query.weights))
