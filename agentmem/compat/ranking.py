"""The `rank` function of 0.1.0. Its successor, `assess`, returns every candidate."""

from typing import NamedTuple

from agentmem.base.host import Host
from agentmem.base.settings import Settings
from agentmem.store.index.database import Index
from agentmem.store.search.rank import Pool, assess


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
    """Return the memories that match `query`, best first."""
    found = assess(index, host, settings, query, pool, limit=limit, hurried=hurried)
    return [
        Ranked(each.row, each.score, each.result.passes, found.explanation(each))
        for each in found.by_score()[:limit]
    ]
