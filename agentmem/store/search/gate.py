"""The gate: whether the prompt hook recalls a match. docs/recall.md gives the method.

A match needs enough evidence in itself (`threshold.py`), and must stand out (`standout.py`).
"""

import math
from collections.abc import Mapping
from functools import cached_property

from agentmem.store.search import fitted, standout, threshold
from agentmem.store.search.query import Query
from agentmem.store.search.workplace import MemoryPlace

# The models know stores of over 100 memories. In one much smaller, each memory is likelier to be
# the one that is meant, and there is little to stand out from.
_SMALL_STORE, _SMALL_STORE_RELIEF = 50, 2
# In log odds, for a memory about the session's folder or files. The labelled prompts have no
# session, so this is not fitted.
_BONUS_FOR_HERE = 0.5
# A match that is this far over its threshold without its `when` phrases needs none of them.
_DECISIVE_WITHOUT_PHRASES = 1.0


class GateResult:
    """Both tests of a match with one of a prompt's `parts`.

    The second runs only when its outcome is asked for, since most matches fail the first.
    """

    def __init__(
        self,
        query: Query,
        parts: int,
        match: standout.MatchSignals,
        others: standout.Background,
        place: MemoryPlace,
    ) -> None:
        self._query, self._parts, self._match, self._others = query, parts, match, others
        self._is_here = place.here
        self.model = match.model
        # The memory's package, when all of the work is in others.
        self.other_package = place.other_package
        self.evidence = threshold.check_threshold(query, match.words, match.close, parts)
        # What passed the first test: "words", "meaning" or "a `when` phrase". Empty if nothing did.
        self.basis = self._find_basis()

    def _find_basis(self) -> str:
        words, phrases, close, _ = self._match
        if not self.evidence.passes:
            return "a `when` phrase" if phrases and phrases.suffices else ""
        if close and not threshold.check_threshold(self._query, words, None, self._parts).passes:
            return "meaning"
        return "words"

    @property
    def features(self) -> Mapping[str, float]:
        return standout.features(self._query, self._parts, self._match, self._others)

    @cached_property
    def odds(self) -> threshold.ThresholdResult:
        """The log odds that the memory is relevant, and those that the second test needs."""
        has, needs = estimate(fitted.models(), self.model, self.features)
        needs -= _BONUS_FOR_HERE * self._is_here
        phrases, size = self._match.phrases, max(self._query.store_size, 1)
        if self.evidence.passes or (phrases and phrases.coverage == 1):
            needs -= _SMALL_STORE_RELIEF * max(math.log(_SMALL_STORE / size), 0)
        return threshold.ThresholdResult(has, needs)

    @property
    def passes(self) -> bool:
        return bool(self.basis) and self.odds.passes and not self.other_package

    @property
    def margin(self) -> float:
        return self.odds.has - self.odds.needs

    @property
    def verdict(self) -> str:
        """Say which test decided."""
        if not self.basis:
            return "too little evidence"
        if self.other_package:
            return f"about another package, {self.other_package}"
        return f"enough evidence by {self.basis}, " + (
            "and stands out" if self.odds.passes else "but does not stand out"
        )

    def figures(self) -> str:
        """Give what each test that was reached found, and what it needs."""
        first = f"evidence {self.evidence.has:.2f}, needs {self.evidence.needs:.2f}"
        if not self.basis:
            return first
        has, needs = (1 / (1 + math.exp(-each)) for each in self.odds)
        return f"{first}; likely relevant {has:.0%}, needs {needs:.0%}"


def estimate(
    models: Mapping[str, fitted.LogisticModel], name: str, features: Mapping[str, float]
) -> threshold.ThresholdResult:
    """Return a match's log odds of being relevant by the model `name`, and those that it needs."""
    model = models[name]
    has = model.log_odds(features)
    if name.endswith(standout.WITH_PHRASES):
        # Phrases cannot foresee every question, and must not hide the answer to a direct one.
        plain = models[name.removesuffix(standout.WITH_PHRASES)]
        spare = plain.log_odds(features) - plain.threshold - _DECISIVE_WITHOUT_PHRASES
        if spare >= 0:
            has = max(has, model.threshold + spare)
    return threshold.ThresholdResult(has, model.threshold)
