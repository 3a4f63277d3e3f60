"""Rank memories for search, recall and related memories. docs/recall.md gives the method."""

from collections.abc import Mapping, Sequence, Set
from typing import TYPE_CHECKING, NamedTuple

from agentmem.base.errors import explain
from agentmem.base.host import Host
from agentmem.base.settings import SEMANTIC_ENABLED, SEMANTIC_MODEL, Settings
from agentmem.base.text import one_line
from agentmem.store.index import fts
from agentmem.store.search import split_prompt, threshold
from agentmem.store.search.bm25 import Match, StemCounts, count, match
from agentmem.store.search.query import Query, prepare

if TYPE_CHECKING:
    from agentmem.store.index.database import Index
    from agentmem.store.search.similarity import Similarities

# Memories scored for each part of a prompt, by words and again by meaning.
_CANDIDATES = 24
_WORD_SCORE_WEIGHT = 0.2
_CROWDING_PENALTY = 0.5
# Score multipliers.
_GLOBAL = 0.95
_PASTED = 0.6
_BELOW_THRESHOLD = 0.7
# Seconds that a search may spend on embedding memories that have no vector yet.
_HOOK_EMBED_SECONDS, _SEARCH_EMBED_SECONDS = 0.1, 15.0


class Pool(NamedTuple):
    """The rows that ranking excludes or demotes."""

    # Rows that a filter left out.
    excluded: Set[int] = frozenset()
    # Global memories, which rank slightly below the project's.
    demoted: Set[int] = frozenset()


class Ranked(NamedTuple):
    row: int
    score: float
    # Whether it passes the recall threshold.
    confident: bool
    why: str


class _Scored(NamedTuple):
    score: float
    row: int
    result: threshold.ThresholdResult
    query: Query
    match: Match
    close: threshold.Closeness | None


def rank(
    index: "Index",
    host: Host,
    settings: Settings,
    query: str,
    pool: Pool,
    *,
    limit: int,
    hurried: bool,
) -> list[Ranked]:
    """Return the memories that match `query`, best first."""
    queries = [each for each in prepare(index.db, split_prompt.split(query)) if each.terms]
    queries = [each for each in queries if each.distinctive] or queries
    wanted = max(_CANDIDATES, limit)
    rows = [fts.candidates(index.db, each.lookups, pool.excluded, wanted) for each in queries]

    near: Sequence[Similarities | None] = [None] * len(queries)
    note = ""
    if settings.get(SEMANTIC_ENABLED) and queries and fts.size(index.db) > len(pool.excluded):
        try:
            near = _semantic_matches(index, host, settings.get(SEMANTIC_MODEL), queries, hurried)
        except Exception as error:  # whatever is wrong with the model, words still work
            note = f"; by words only: {one_line(explain(error).cause, 120)}"
    close = [
        around.measure(found, pool.excluded, wanted) if around else {}
        for around, found in zip(near, rows, strict=True)
    ]

    counted = count(fts.entries(index.db, set().union(*rows, *close)), queries)
    scored: list[_Scored] = []
    for each, found, closeness in zip(queries, rows, close, strict=True):
        memories = {row: counted[row] for row in {*found, *closeness} if row in counted}
        scored += _score_part(each, memories, closeness, pool, len(queries), any(close))
    return [
        Ranked(
            each.row, each.score, each.result.passes, _explanation(each, len(queries) > 1) + note
        )
        for each in _best_of_each_row(scored)[:limit]
    ]


def _semantic_matches(
    index: "Index", host: Host, name: str, queries: Sequence[Query], hurried: bool
) -> list["Similarities | None"]:
    from agentmem.store.search.embedding_model import load

    model = load(host, name)  # first: it prepares the process for numpy
    from agentmem.store.search.similarity import VectorIndex

    vectors = VectorIndex.of(
        index, host, model, _HOOK_EMBED_SECONDS if hurried else _SEARCH_EMBED_SECONDS
    )
    return [None if each.part.pasted else vectors.around(each.part.text) for each in queries]


def _score_part(
    query: Query,
    memories: Mapping[int, StemCounts],
    closeness: Mapping[int, threshold.Closeness],
    pool: Pool,
    parts: int,
    semantic: bool,
) -> list[_Scored]:
    scored = []
    for row, memory in memories.items():
        found, close = match(query, memory), closeness.get(row)
        if not found.shared and not (close and threshold.is_related(close)):
            continue
        score = _blend(found.score, close) if semantic else found.score
        score *= (_GLOBAL if row in pool.demoted else 1) * (_PASTED if query.part.pasted else 1)
        result = threshold.check_threshold(query, found, close, parts)
        scored.append(_Scored(score, row, result, query, found, close))
    if any(each.result.passes for each in scored):
        return scored
    return [each._replace(score=each.score * _BELOW_THRESHOLD) for each in scored]


def _blend(by_words: float, close: threshold.Closeness | None) -> float:
    # With no vector to go by, estimate the cosine from the word score.
    cosine, crowding = close or (min(0.25 + 0.4 * by_words, 0.8), 0.5)
    return cosine + _WORD_SCORE_WEIGHT * by_words + _CROWDING_PENALTY * (1 - crowding)


def _best_of_each_row(scored: list[_Scored]) -> list[_Scored]:
    """Give each memory its best part's score. It passes if any part does. Newer wins a tie."""
    best: dict[int, _Scored] = {}
    for each in sorted(scored, key=lambda each: (each.score, each.row), reverse=True):
        first = best.setdefault(each.row, each)
        if each.result.passes and not first.result.passes:
            best[each.row] = each._replace(score=first.score)
    return list(best.values())


def _explanation(scored: _Scored, name_the_part: bool) -> str:
    shared = ", ".join(each.term.text for each in scored.match.shared)
    reasons = [f"shares {one_line(shared, 60)}" if shared else "shares no word"]
    if name_the_part:
        reasons[0] += f' with "{one_line(scored.query.part.text, 40)}"'
    if scored.close is not None:
        reasons.append(f"similarity {scored.close.cosine:.2f}")
    reasons.append(f"evidence {scored.result.has:.2f}, needs {scored.result.needs:.2f}")
    return "; ".join(reasons)
