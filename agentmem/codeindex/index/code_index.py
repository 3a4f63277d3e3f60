"""One project's code index. It is a cache: if it fails, a query is slower but still answered."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from agentmem import __version__
from agentmem.base import caches
from agentmem.base.database import is_locked_or_unwritable, with_recovery
from agentmem.base.errors import Refused
from agentmem.base.files import make_private_dir
from agentmem.base.host import Host
from agentmem.base.settings import CODE_MAX_FILE_BYTES, load_settings
from agentmem.base.text import short_hash
from agentmem.codeindex.index import refresh, schema
from agentmem.codeindex.index.git_history import History, read_history
from agentmem.codeindex.index.reader import Catalog, IndexReader
from agentmem.codeindex.index.refresh import SourceTree
from agentmem.codeindex.index.scan import Scanner
from agentmem.store.budget import Progress

T = TypeVar("T")

# Wait for another process about as long as it would take to index the files in memory.
_WAIT_SECONDS, _WAIT_PER_FILE = 2.0, 0.002
_RETRY_SECONDS = 300
# Damage that SQLite does not notice shows as rows that are broken, or do not fit together.
_CACHE_ERRORS = (OSError, sqlite3.Error, json.JSONDecodeError, UnicodeDecodeError, KeyError)
_OPEN_LOCK = threading.Lock()


class CodeIndex:
    """The index of the files under `root`, stored at `path` and updated before each query."""

    def __init__(self, root: Path, path: Path) -> None:
        self.root = root
        self.path = path
        # Files done and files in all, while any are being read.
        self.reading: tuple[int, int] | None = None
        # Why the last answer came from memory instead of `path`, if it did.
        self.trouble = ""
        self._lock = threading.Lock()
        self._scanner = Scanner(root)
        self._catalog: Catalog | None = None
        self._history = History()
        self._in_memory: sqlite3.Connection | None = None
        self._next_try = 0.0

    def ask(
        self,
        host: Host,
        question: Callable[[IndexReader], T],
        progress: Progress | None = None,
        *,
        rebuild: bool = False,
    ) -> T:
        """Answer `question` about the files as they are now. It may be called more than once."""

        def report(done: int, total: int) -> None:
            self.reading = (done, total)
            if progress:
                progress(done, total)

        def answer(db: sqlite3.Connection) -> T:
            try:
                return question(self._refreshed_reader(db, host, tree, report, rebuild))
            finally:
                self.reading = None
                db.rollback()

        with self._lock:
            settings = load_settings(host)
            stamps = self._scanner.scan(host, settings)
            tree = SourceTree(str(self.root), stamps, settings.get(CODE_MAX_FILE_BYTES))
            return self._answer_with_fallback(answer, _WAIT_SECONDS + _WAIT_PER_FILE * len(stamps))

    def _answer_with_fallback(self, answer: Callable[[sqlite3.Connection], T], wait: float) -> T:
        """Answer from the cache; from a new cache if it is damaged; or else from memory."""

        def from_file() -> T:
            try:
                make_private_dir(self.path.parent)
                with closing(schema.connect(str(self.path), wait)) as db:
                    result = answer(db)
            except _CACHE_ERRORS as error:
                self.trouble = str(getattr(error, "strerror", None) or error)
                if is_locked_or_unwritable(error):
                    self._next_try = time.monotonic() + _RETRY_SECONDS
                else:
                    self._catalog = None
                raise
            caches.record_root(self.path, self.root)
            self._in_memory, self.trouble = None, ""
            return result

        def from_memory() -> T:
            self._in_memory = self._in_memory or schema.connect(":memory:")
            return answer(self._in_memory)

        if time.monotonic() < self._next_try:
            return from_memory()
        return with_recovery(self.path, from_file, from_memory, _CACHE_ERRORS)

    def _refreshed_reader(
        self,
        db: sqlite3.Connection,
        host: Host,
        tree: SourceTree,
        progress: Progress,
        rebuild: bool,
    ) -> IndexReader:
        db.execute("BEGIN")
        catalog = self._catalog_in(db)
        changes = refresh.compare(tree, catalog)
        if rebuild or any(changes) or not catalog.generation:
            db.rollback()
            db.execute("BEGIN IMMEDIATE")
            if rebuild or not schema.generation(db):
                schema.recreate_tables(db)
                self._history = History()
                caches.clear_unused(host, keep=self.path)
            if (latest := self._catalog_in(db)) is not catalog:  # another process was quicker
                changes = refresh.compare(tree, latest)
            refresh.apply(db, host, tree, latest, changes, progress)
        db.commit()
        self._history = read_history(host, self.root, db, self._history)
        db.execute("BEGIN")
        return IndexReader(db, self.root, self._catalog_in(db), self._history)

    def _catalog_in(self, db: sqlite3.Connection) -> Catalog:
        generation = schema.generation(db)
        if self._catalog is None or self._catalog.generation != generation:
            self._catalog = Catalog.read(db, generation)
        return self._catalog


def open_index(host: Host, root: Path) -> CodeIndex:
    """The index of the project at `root`, shared by the threads of this process."""
    root = Path(os.path.realpath(root))
    if Path(os.path.realpath(host.home)).is_relative_to(root):
        raise Refused(
            f"{host.display(root)} is not a project, and is too much to index",
            "Run this in a project's folder, or name one with --project.",
        )
    # Each worktree has its own files, and each version may extract different symbols.
    key = short_hash(f"{root}\0{__version__}\0{schema.FORMAT}")
    with _OPEN_LOCK:
        return _shared(root, host.cache_dir / "code" / f"{key}.sqlite")


_shared = lru_cache(maxsize=8)(CodeIndex)
