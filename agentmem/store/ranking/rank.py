"""The one ranking behind search, recall and related memories."""

from collections.abc import Set
from sqlite3 import Connection
from typing import NamedTuple, Protocol

from agentmem.base.host import Host
from agentmem.base.settings import Settings
from agentmem.store.ranking import words
from agentmem.store.ranking.terms import terms


class Index(Protocol):
    @property
    def db(self) -> Connection: ...


class Pool(NamedTuple):
    # Rows that a filter left out.
    excluded: Set[int] = frozenset()
    # Global memories, which rank slightly below the project's.
    demoted: Set[int] = frozenset()


class Ranked(NamedTuple):
    row: int
    score: float
    # Whether it passes the gate.
    confident: bool
    why: str


def rank(
    index: Index,
    host: Host,
    settings: Settings,
    query: str,
    pool: Pool,
    *,
    limit: int,
    hurried: bool,
) -> list[Ranked]:
    """The best matches for `query`, best first."""
    found = [
        Ranked(row, score * (0.95 if row in pool.demoted else 1), score > 0.54, "words match")
        for row, score in words.scores(index.db, terms(query[:4000])[:64]).items()
        if row not in pool.excluded
    ]
    return sorted(found, key=lambda each: (-each.score, -each.row))[:limit]
