"""Cache embeddings in one SQLite file per model, shared by all projects and keyed by content."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path

from agentmem.base.database import connect, discard, transaction, with_recovery
from agentmem.base.host import Host
from agentmem.store.index import passages
from agentmem.store.memory import Memory

_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, data BLOB)"


def path_for(host: Host, fingerprint: str) -> Path:
    return _folder(host) / f"{fingerprint}.v{passages.VERSION}.db"


def read(path: Path, keys: Iterable[int]) -> dict[int, bytes]:
    """Return the cached vectors for `keys`, or none if the cache cannot be read."""
    query = "SELECT value, data FROM json_each(?) CROSS JOIN vectors ON vectors.key = value"
    wanted = str(sorted(keys))

    def select() -> dict[int, bytes]:
        with closing(connect(path, wait=0.2)) as db:
            db.execute(_SCHEMA)
            return dict(db.execute(query, (wanted,)))

    return with_recovery(path, select, dict)


def write(path: Path, vectors: Mapping[int, bytes]) -> None:
    """Add vectors to the cache. If it cannot be written, they are computed again next time."""

    def insert() -> None:
        with closing(connect(path, wait=0.2)) as db, transaction(db):
            db.execute(_SCHEMA)
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())

    with_recovery(path, insert, lambda: None)


def forget(host: Host, memories: Iterable[Memory]) -> None:
    """Erase the vectors of `memories`, whichever model made them."""
    keys = [(passages.key(memory),) for memory in memories]
    for path in _folder(host).glob("*.db"):
        try:
            with closing(connect(path)) as db:
                db.execute("PRAGMA secure_delete = ON")
                with transaction(db):
                    db.executemany("DELETE FROM vectors WHERE key = ?", keys)
        except sqlite3.Error:
            discard(path)  # the vectors must be erased, so delete the whole file


def _folder(host: Host) -> Path:
    return host.cache_dir / "vectors"
