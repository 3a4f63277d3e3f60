"""Expire local state, and make it forget the memories that are purged."""

import json
import math
import sqlite3
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.base.database import state_database
from agentmem.base.dates import DAY
from agentmem.base.files import write_atomically
from agentmem.base.host import Host
from agentmem.state import paths
from agentmem.store import activity, allowed_secrets, usage
from agentmem.store.store import Store


class _Table(NamedTuple):
    """A table whose rows expire."""

    database: Path
    name: str
    time_column: str
    kept_days: int
    # The column of JSON that may name a memory, if its whole row can go when that is purged.
    naming_column: str = ""


class _Files(NamedTuple):
    folder: Path
    pattern: str
    kept_days: float = math.inf
    # Whether a file may name a memory, and so is deleted when that is purged.
    names_memories: bool = False


def _tables(host: Host) -> list[_Table]:
    sessions = paths.sessions_database(host)
    return [
        _Table(sessions, "facts", "at", 14, "value"),
        _Table(sessions, "turns", "at", 7, "record"),
        _Table(activity.database_path(host), "events", "time", activity.KEPT_DAYS),
    ]


def _files(host: Host) -> list[_Files]:
    return [
        _Files(paths.snapshots_dir(host), "*", 1, names_memories=True),
        _Files(paths.reports_dir(host), "*.html", names_memories=True),
        # What capture keeps for good lies one level deeper.
        _Files(paths.capture_dir(host), "*/*", 30),
    ]


def expire(host: Host) -> None:
    """Delete the state that is past its time. It does so once a day, and never fails."""
    now = time.time()
    marker, day = host.state_dir / "expired-on", b"%d" % (now // DAY)
    with suppress(OSError):
        if marker.read_bytes() == day:
            return
    with suppress(OSError):
        marker.write_bytes(day)
    for table in _tables(host):
        _delete_rows(table, f"{table.time_column} < ?", [now - table.kept_days * DAY])
    for files in _files(host):
        for path in files.folder.glob(files.pattern):
            with suppress(OSError):
                if now - path.stat().st_mtime > files.kept_days * DAY:
                    path.unlink()


def forget(store: Store, ids: Collection[str]) -> None:
    """Erase these memories from all local state, since an id reveals its memory's title."""
    host = store.host
    usage.forget(store, ids)
    activity.forget(store, ids)
    allowed_secrets.forget(host, ids)

    in_json = [json.dumps(each)[1:-1] for each in ids]
    for table in _tables(host):
        if table.naming_column:
            _delete_rows(table, f"instr({table.naming_column}, ?)", in_json)
    for files in _files(host):
        for path in files.folder.glob(files.pattern) if files.names_memories else ():
            with suppress(FileNotFoundError):
                if _names_any(path.read_bytes(), in_json):
                    path.unlink()
    with suppress(FileNotFoundError):
        log = store.folder("local") / paths.CAPTURE_LOG
        lines = log.read_bytes().splitlines(keepends=True)
        write_atomically(log, b"".join(line for line in lines if not _names_any(line, ids)))


def _delete_rows(table: _Table, condition: str, values: Iterable[object]) -> None:
    if not table.database.is_file():
        return
    with suppress(sqlite3.Error), state_database(table.database, ()) as db:
        exists = db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table.name,)).fetchone()
        if exists:
            query = f"DELETE FROM {table.name} WHERE {condition}"
            db.executemany(query, [(value,) for value in values])


def _names_any(data: bytes, ids: Iterable[str]) -> bool:
    return any(each.encode() in data for each in ids)
