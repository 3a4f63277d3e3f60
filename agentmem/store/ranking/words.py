"""The word index: an FTS5 table in the store's cache."""

import math
from sqlite3 import Connection

from agentmem.store.memory import Memory
from agentmem.store.ranking.terms import tokens

VERSION = 1
SCHEMA: tuple[str, ...] = (
    "CREATE VIRTUAL TABLE words USING fts5(head, body, tokenize = 'porter ascii')",
)


def add(db: Connection, row: int, memory: Memory) -> None:
    head = " ".join((memory.title, *memory.tags))
    body = " ".join((memory.description, memory.content, *memory.files))
    db.execute(
        "INSERT INTO words (rowid, head, body) VALUES (?, ?, ?)",
        (row, " ".join(tokens(head)), " ".join(tokens(body))),
    )


def remove(db: Connection, row: int) -> None:
    db.execute("DELETE FROM words WHERE rowid = ?", (row,))


def scores(db: Connection, terms: list[str]) -> dict[int, float]:
    total = db.execute("SELECT count(*) FROM words_docsize").fetchone()[0]
    found: dict[int, float] = {}
    for term in terms:
        query = "SELECT rowid, -bm25(words, 2, 1) FROM words WHERE words MATCH ?"
        rows = db.execute(query, (f'"{term}"',)).fetchall()
        theirs = max(math.log((total - len(rows) + 0.5) / (len(rows) + 0.5)), 1e-6)
        ours = math.log((total + 20) / (len(rows) + 0.5)) / math.log(total + 20)
        for row, score in rows:
            found[row] = found.get(row, 0) + score / theirs * ours / math.sqrt(max(len(terms), 4))
    return found
