"""Whether a match is good enough to put before an agent that did not ask for it.

The numbers are set on the prompts in fixtures/recall/unrelated.jsonl. Chance matches get better
as a store grows, so every bar rises with `Query.scale`.
"""

import math
from typing import NamedTuple

from agentmem.store.ranking.match import Match
from agentmem.store.ranking.query import Query

# Evidence is counted in words: a telling word that both texts hold is 1.
_PREFIX_EVIDENCE = 0.5
_HEAD_EVIDENCE = 0.2
# A memory with more terms than this shares some with any prompt.
_LONG = 60
# The rarity at which a word counts in full, and how that grows past a store of about 600.
_RARE, _RARE_GROWTH, _RARE_FROM_SCALE = 2.0, 2.5, 6.5

# By words: one shared word is enough only if the prompt says little else.
_LEAST_EVIDENCE = 0.9
_PER_UNMATCHED = 0.23
_PER_SCALE, _SMALLEST_SCALE, _MOST_FOR_SCALE = 0.23, 3.5, 0.8
_MORE_FOR_PASTED = 0.75

# By meaning: a cosine, helped by up to three shared words.
_COSINE_PER_WORD, _MOST_WORDS = 0.13, 3
_LEAST_COSINE, _COSINE_PER_SCALE = 0.28, 0.06
# This far below the bar, a memory that shares no word is not even a search result.
_UNRELATED_BELOW = 0.33


class Verdict(NamedTuple):
    has: float
    needs: float

    @property
    def passes(self) -> bool:
        return self.has >= self.needs


def by_words(query: Query, match: Match) -> Verdict:
    unmatched = max(sum(query.weights) - _weigh(query, match, rare=0), 0)
    needs = _LEAST_EVIDENCE + _PER_UNMATCHED * math.log1p(unmatched)
    if unmatched > 0.5 or not query.telling:
        needs += min(_PER_SCALE * max(query.scale - _SMALLEST_SCALE, 0), _MOST_FOR_SCALE)
    return Verdict(_evidence(query, match), needs + _MORE_FOR_PASTED * query.part.pasted)


def by_meaning(query: Query, match: Match, cosine: float) -> Verdict:
    if not query.telling:  # "go on" is close in meaning to much, and about nothing
        return by_words(query, match)
    has = cosine + _COSINE_PER_WORD * min(_evidence(query, match), _MOST_WORDS)
    return Verdict(has, _cosine_bar(query))


def is_related(query: Query, cosine: float) -> bool:
    return cosine >= max(_cosine_bar(query) - _UNRELATED_BELOW, 0.25)


def _cosine_bar(query: Query) -> float:
    return _LEAST_COSINE + _COSINE_PER_SCALE * query.scale


def _evidence(query: Query, match: Match) -> float:
    rare = min(_RARE + _RARE_GROWTH * max(query.scale - _RARE_FROM_SCALE, 0), query.scale - 0.5)
    in_head = sum(each.term.weight for each in match.shared if each.in_head and each.exact)
    evidence = _weigh(query, match, rare) + match.pairs + _HEAD_EVIDENCE * min(in_head, 1)
    if not any(each.term.telling for each in match.shared):
        evidence = min(evidence, in_head)  # "run the tests" is about a memory so titled, no other
    return evidence / math.pow(max(match.length / _LONG, 1), 0.25)


def _weigh(query: Query, match: Match, rare: float) -> float:
    """The weight of the shared words. One whose rarity is below `rare` counts in proportion."""
    names = [0.0] * len(query.weights)
    for term, exact, _ in match.shared:
        share = 1 if term.rarity >= rare else term.rarity / rare
        names[term.place] += term.weight * share * (1 if exact else _PREFIX_EVIDENCE)
    return sum(map(min, names, query.weights))
