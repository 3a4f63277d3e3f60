"""SQLite for caches and small state files. Any of them can be deleted without losing a memory."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from agentmem.base.files import delete_file, make_private_dir

T = TypeVar("T")


def connect(path: Path | None, *, wait: float = 1.0) -> sqlite3.Connection:
    """Connect in autocommit mode, in memory if `path` is None. For one thread at a time."""
    if path is not None:
        make_private_dir(path.parent)
    db = sqlite3.connect(
        path or ":memory:", timeout=wait, isolation_level=None, check_same_thread=False
    )
    try:
        # The journal still makes `kill -9` safe. Only a power cut can damage the file.
        db.execute("PRAGMA synchronous = OFF")
    except sqlite3.Error:
        db.close()
        raise
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Begin a transaction that locks at once, so that its reads stay true until the commit."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def is_locked_or_unwritable(error: Exception) -> bool:
    """Whether the file is locked or unwritable, as opposed to damaged."""
    name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
    temporary = ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "FULL", "IOERR", "PERM")
    return isinstance(error, OSError) or name.startswith(temporary)


def is_damaged(path: Path) -> bool:
    """Whether the database fails SQLite's integrity check. A missing or locked one does not."""
    if not path.is_file():
        return False
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=1)) as db:
            return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok")
    except sqlite3.Error as error:
        return not is_locked_or_unwritable(error)


def discard(path: Path) -> None:
    """Delete a database and its journal, ignoring errors."""
    for suffix in ("-journal", ""):
        with suppress(OSError):
            delete_file(f"{path}{suffix}")


def with_recovery(
    path: Path,
    use: Callable[[], T],
    fallback: Callable[[], T],
    errors: tuple[type[Exception], ...] = (OSError, sqlite3.Error),
) -> T:
    """Return `use()`, which works on the database at `path` and closes it if it fails.

    A damaged database is deleted, and `use` runs once more to build a new one. If that fails
    too, or the file is locked or unwritable, return `fallback()`.
    """
    for _ in range(2):
        try:
            return use()
        except errors as error:
            if not _discard_if_damaged(path, error):
                break
    return fallback()


def _discard_if_damaged(path: Path, error: Exception) -> bool:
    if is_locked_or_unwritable(error):
        return False
    discard(path)
    return True


@contextmanager
def state_database(path: Path, schema: Sequence[str]) -> Iterator[sqlite3.Connection]:
    """Open a state file for one transaction.

    If it cannot be opened, use an empty database in memory. A damaged file is deleted.
    """
    db = with_recovery(path, lambda: _begin(path, schema), lambda: _begin(None, schema))
    try:
        yield db
        with suppress(sqlite3.Error):
            db.commit()
    except sqlite3.Error as error:
        _discard_if_damaged(path, error)  # only the caller can run its block again
        raise
    finally:
        db.close()


def _begin(path: Path | None, schema: Sequence[str]) -> sqlite3.Connection:
    db = connect(path)
    try:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN IMMEDIATE")
        db.execute("PRAGMA user_version = 1")  # a write, so a full or read-only disk fails here
        for statement in schema:
            db.execute(statement)
    except sqlite3.Error:
        db.close()
        raise
    return db
