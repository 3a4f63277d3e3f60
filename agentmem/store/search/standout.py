"""The features of the gate's second test: how far a match stands out from the rest of the store.

A match is judged by one of four models, since a `when` phrase or a cosine may be missing.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentmem.store.search.bm25 import Match
from agentmem.store.search.phrases import PhraseMatch
from agentmem.store.search.query import Query
from agentmem.store.search.threshold import Closeness

# The ending of a model's name, for memories that have phrases.
WITH_PHRASES = "+when"
# A lead is measured over the mean of this many runners-up. Those that a store lacks score 0.
_RUNNERS_UP, _PHRASE_RUNNERS_UP = 9, 5
_MAX_PHRASE_WEIGHT = 3


class MatchSignals(NamedTuple):
    """How one memory matches one part of a prompt."""

    words: Match
    phrases: PhraseMatch | None
    close: Closeness | None
    # Its files are in a folder other than those where the work is.
    elsewhere: bool = False

    @property
    def model(self) -> str:
        """The name of the model that judges it."""
        return ("meaning" if self.close else "words") + (WITH_PHRASES if self.phrases else "")


class Background(NamedTuple):
    """The scores of the runners-up, from which a match must stand out."""

    bm25: float
    phrases: float
    cosine: float

    @classmethod
    def of(cls, matches: Sequence[MatchSignals]) -> "Background":
        return cls(
            _runners_up((each.words.score for each in matches), _RUNNERS_UP),
            _runners_up((m.phrases.total for m in matches if m.phrases), _PHRASE_RUNNERS_UP),
            _runners_up((each.close.cosine for each in matches if each.close), _RUNNERS_UP),
        )


def features(query: Query, parts: int, match: MatchSignals, others: Background) -> dict[str, float]:
    """Return the named features of a match with one of a prompt's `parts`."""
    words, phrases, close, elsewhere = match
    held = sum(each.term.weight * each.term.rarity * each.strength for each in words.shared)
    in_title = sum(each.in_head and each.exact for each in words.shared)
    found = {
        "bm25": words.score,
        "log_bm25": math.log(0.1 + words.score),
        "bm25_lead": words.score - others.bm25,
        "prompt_covered": held / sum(term.weight * term.rarity for term in query.terms),
        "title_covered": in_title / max(words.head_length, 1),
        "log_length": math.log1p(words.length),
        "log_parts": math.log(parts),
        "elsewhere": float(elsewhere),
    }
    if phrases:
        found |= {
            "phrase_covered": phrases.coverage,
            "phrase_covered_squared": phrases.coverage**2,
            "phrase_weight": phrases.weight,
            "prompt_in_phrases": phrases.query_share,
            "phrases_matched": phrases.breadth,
            "phrase_lead": min(phrases.total, _MAX_PHRASE_WEIGHT) - others.phrases,
        }
    if close:
        found |= {
            "cosine_z_score": close.z_score,
            "cosine_lead": close.cosine - others.cosine,
            "crowding": close.crowding,
        }
    return found


def _runners_up(scores: Iterable[float], how_many: int) -> float:
    return sum(sorted(scores, reverse=True)[1 : how_many + 1]) / how_many
