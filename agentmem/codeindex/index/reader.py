"""Query the index, within one transaction."""

import json
import sqlite3
from collections.abc import Sequence, Set
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.base.text import short_hash
from agentmem.codeindex.index.file_record import MENTIONS
from agentmem.codeindex.index.git_history import History
from agentmem.codeindex.parse.outline import Base, CallSite, Import, Located, References, Symbol

_COLUMNS = ", ".join(Symbol._fields)


class File(NamedTuple):
    """A row of the `files` table."""

    id: int
    path: str
    stamp: int
    digest: str
    skipped: str
    tokens: int
    package: str
    has_errors: bool


class Catalog:
    """The files of one generation of the index. A server keeps it between queries."""

    def __init__(self, files: Sequence[File], generation: bytes, withheld: int = 0) -> None:
        self.generation = generation
        # How many more files the index holds, which this reader may not see.
        self.withheld = withheld
        self.by_path = {file.path: file for file in files}
        self.stamps = {file.path: file.stamp for file in files}
        self.indexed = {file.id: file for file in files if not file.skipped}
        self._narrowed: tuple[Set[str], Catalog] | None = None

    @classmethod
    def read(cls, db: sqlite3.Connection, generation: bytes) -> "Catalog":
        rows = db.execute("SELECT * FROM files") if generation else ()
        return cls(list(map(File._make, rows)), generation)

    def without(self, paths: Set[str]) -> "Catalog":
        """Return the catalog less these files."""
        if not paths:
            return self
        if self._narrowed is None or self._narrowed[0] != paths:
            kept = [file for path, file in self.by_path.items() if path not in paths]
            self._narrowed = paths, Catalog(kept, self.generation, len(paths))
        return self._narrowed[1]

    @cached_property
    def digest(self) -> str:
        """One hash of every indexed file's path and content."""
        lines = sorted(f"{file.path}\0{file.digest}\n" for file in self.indexed.values())
        return short_hash("".join(lines))


class IndexReader:
    """Queries on one snapshot of the index. Results cover only the files in `catalog`."""

    def __init__(
        self, db: sqlite3.Connection, root: Path, catalog: Catalog, history: History
    ) -> None:
        self.root = root
        self.catalog = catalog
        self.history = history
        self._db = db
        self._symbols: dict[str, list[Symbol]] = {}
        self._references: dict[str, References] = {}

    def without(self, paths: Set[str]) -> "IndexReader":
        """Return a reader for which these files do not exist."""
        return IndexReader(self._db, self.root, self.catalog.without(paths), self.history)

    def relative(self, typed: str) -> str:
        """A path as the index stores it: from the project's root, with forward slashes."""
        path = typed.strip().replace("\\", "/")
        return path.removeprefix(f"{self.root.as_posix()}/").removeprefix("./")

    def symbols(self, path: str) -> list[Symbol]:
        if path not in self._symbols:
            select = f"SELECT {_COLUMNS} FROM symbols WHERE file = ? ORDER BY place"
            self._symbols[path] = list(map(_symbol, self._db.execute(select, self._id(path))))
        return self._symbols[path]

    def references(self, path: str) -> References:
        if path not in self._references:
            imports, calls, bases = json.loads(self._select_text("SELECT json FROM refs", path))
            self._references[path] = References(
                [*map(Import._make, imports)],
                [*map(CallSite._make, calls)],
                [*map(Base._make, bases)],
            )
        return self._references[path]

    def words(self, path: str) -> str:
        """The file's search words, line by line, as the tokenizer wrote them."""
        return self._select_text("SELECT words FROM body", path)

    def symbols_named(self, name: str) -> list[Located]:
        """The symbols called `name`, in order of path and line."""
        select = f"SELECT file, {_COLUMNS} FROM symbols WHERE name = ? ORDER BY file, place"
        files = self.catalog.indexed
        rows = self._rows(select, name)
        found = (Located(files[row[0]].path, _symbol(row[1:])) for row in rows)
        return sorted(found, key=lambda located: located.path)

    def files_defining(self, name: str) -> list[str]:
        """The files that define `name`. Far quicker than `symbols_named`."""
        rows = self._rows("SELECT DISTINCT file FROM symbols WHERE name = ?", name)
        return sorted(self.catalog.indexed[file].path for (file,) in rows)

    def files_mentioning(self, name: str) -> list[str]:
        """The files that may call, inherit or import `name`."""
        return sorted(
            self.catalog.indexed[file].path for file in self.file_ids_with(MENTIONS, name)
        )

    def names_starting(self, letter: str) -> list[str]:
        select = "SELECT DISTINCT file, name FROM symbols WHERE name LIKE ? || '%' LIMIT 50000"
        return list({name: None for _, name in self._rows(select, letter)})

    def count_symbols(self) -> int:
        return sum(n for _, n in self._rows("SELECT file, count(*) FROM symbols GROUP BY file"))

    def count_files(self, field: str, word: str) -> int:
        if self.catalog.withheld:
            return len(self.file_ids_with(field, word))
        select = f"SELECT count(*) FROM {field}(?)"
        return int(self._db.execute(select, (_phrase(word),)).fetchone()[0])

    def file_ids_with(self, field: str, word: str) -> list[int]:
        """The ids of the files with `word` in that field."""
        return [n for (n,) in self._rows(f"SELECT rowid FROM {field}(?)", _phrase(word))]

    def matches(self, field: str, word: str) -> list[tuple[int, float]]:
        """The ids of the files with `word` in that field, each with its BM25 score."""
        select = f"SELECT rowid, -bm25({field}) FROM {field}(?)"
        return self._rows(select, _phrase(word))

    def _rows(self, select: str, *values: str) -> list[Any]:
        """Run a query whose first column is a file's id, and keep the catalog's files."""
        rows = self._db.execute(select, values).fetchall()
        if not self.catalog.withheld:
            return rows
        return [row for row in rows if row[0] in self.catalog.indexed]

    def _id(self, path: str) -> tuple[int]:
        return (self.catalog.by_path[path].id,)

    def _select_text(self, select: str, path: str) -> str:
        return "".join(v for (v,) in self._db.execute(f"{select} WHERE rowid = ?", self._id(path)))


def _symbol(row: tuple[Any, ...]) -> Symbol:
    return Symbol._make((*row[:-1], bool(row[-1])))


def _phrase(word: str) -> str:
    """A word as plain text in FTS5's query language."""
    return '"' + word.replace('"', '""') + '"'
