"""Count the uses of each memory. A separate database, so that reading never changes a file."""

import sqlite3
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import Literal, NamedTuple

from agentmem.base.database import state_database
from agentmem.store.memory import Memory
from agentmem.store.store import Store

# shown: in full, at session start or for a linked file. recalled: for a prompt.
# read: on request. guard: it stopped an edit.
Use = Literal["shown", "recalled", "read", "guard"]

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS uses (
        project TEXT, id TEXT, kind TEXT, times INTEGER, last REAL,
        PRIMARY KEY (project, id, kind)) WITHOUT ROWID""",
)


class Usage(NamedTuple):
    """How often a memory was used, by kind of use, and the Unix time of its last use."""

    times: dict[str, int]
    last: float

    @property
    def total(self) -> int:
        return sum(self.times.values())


def record(store: Store, memories: Iterable[Memory], kind: Use) -> None:
    """Count one use of each memory. Database errors are ignored: the count is not essential."""
    rows = [(store.project.id, memory.id, kind, time.time()) for memory in memories]
    if rows:
        with suppress(sqlite3.Error), _database(store) as db:
            db.executemany(
                """INSERT INTO uses VALUES (?, ?, ?, 1, ?) ON CONFLICT (project, id, kind)
                DO UPDATE SET times = times + 1, last = excluded.last""",
                rows,
            )


def by_id(store: Store) -> dict[str, Usage]:
    """Return the usage of every memory that was used in this project."""
    found: dict[str, Usage] = {}
    with suppress(sqlite3.Error), _database(store) as db:
        query = f"""SELECT id, kind, sum(times), max(last) FROM uses
            WHERE project IN ({",".join("?" * len(store.project.ids))}) GROUP BY id, kind"""
        for memory_id, kind, times, last in db.execute(query, store.project.ids):
            so_far = found.get(memory_id, Usage({}, 0))
            found[memory_id] = Usage({**so_far.times, kind: times}, max(so_far.last, last))
    return found


def forget(store: Store, ids: Iterable[str]) -> None:
    """Erase the usage of these memories in this project."""
    with suppress(sqlite3.Error), _database(store) as db:
        rows = [(project, memory_id) for memory_id in ids for project in store.project.ids]
        db.executemany("DELETE FROM uses WHERE project = ? AND id = ?", rows)


def _database(store: Store) -> AbstractContextManager[sqlite3.Connection]:
    return state_database(store.host.state_dir / "usage.db", _SCHEMA)
