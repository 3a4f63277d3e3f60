"""The full-text index: an FTS5 table in the cache, which finds candidates for `bm25.py`."""

import json
import sqlite3
from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Set
from contextlib import closing
from itertools import accumulate, islice
from typing import NamedTuple

from agentmem.store.index import passages
from agentmem.store.index.tokenizer import is_unspaced, names
from agentmem.store.memory import Memory

# Raise this when the tables, the terms of a text, or `passages.key` change.
VERSION = 5
# SQLite gets finished terms with spaces between them, and only stems them.
_TOKENIZE = "tokenize = \"porter ascii tokenchars '+#'\""
SCHEMA: tuple[str, ...] = (
    f"CREATE VIRTUAL TABLE words USING fts5(head, body, {_TOKENIZE})",
    # Each row's key in the vector cache.
    "CREATE TABLE vector_keys (row INTEGER PRIMARY KEY, key INTEGER)",
    # The stems of each `when` phrase. They are kept apart, as they describe requests, not facts.
    """CREATE TABLE phrases (row INTEGER, stem TEXT, phrases TEXT, PRIMARY KEY (row, stem))
        WITHOUT ROWID""",
    "CREATE INDEX by_stem ON phrases (stem)",
)
# Matches that SQLite scores for one query, so that a word in every memory costs little.
_RARE_MATCHES, _MAX_SCORED = 600, 1500
# Creating a stemmer table takes a tenth of a search, so the connections are reused.
_idle_stemmers: list[sqlite3.Connection] = []
# A server meets the same words in most requests.
_known_stems: dict[str, str] = {}
_MAX_KNOWN_STEMS = 10_000


class IndexedTerms(NamedTuple):
    """The terms of one memory."""

    head: list[str]  # of its title and tags
    body: list[str]


def add(db: sqlite3.Connection, row: int, memory: Memory) -> None:
    head = _index_text("\n".join((memory.title, *memory.tags)))
    body = _index_text("\n".join((memory.description, memory.content, *memory.files)))
    db.execute("INSERT INTO words (rowid, head, body) VALUES (?, ?, ?)", (row, head, body))
    db.execute("INSERT INTO vector_keys VALUES (?, ?)", (row, passages.key(memory)))
    if memory.when:
        _add_phrases(db, row, memory.when)


def remove(db: sqlite3.Connection, row: int) -> None:
    db.execute("DELETE FROM words WHERE rowid = ?", (row,))
    db.execute("DELETE FROM vector_keys WHERE row = ?", (row,))
    db.execute("DELETE FROM phrases WHERE row = ?", (row,))


def size(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM vector_keys").fetchone()[0])


def vector_keys(db: sqlite3.Connection) -> dict[int, int]:
    """Return each row's key in the vector cache, oldest row first."""
    return dict(db.execute("SELECT row, key FROM vector_keys ORDER BY row"))


def document_frequency(db: sqlite3.Connection, term: str) -> int:
    """Count the memories that contain `term`. A trailing `*` makes it a prefix."""
    query = "SELECT count(*) FROM words WHERE words MATCH ?"
    return int(db.execute(query, (_match_expression("OR", [term]),)).fetchone()[0])


def candidates(
    db: sqlite3.Connection, counts: Mapping[str, int], excluded: Set[int], wanted: int
) -> set[int]:
    """Return the rows most likely to match. `counts` gives each term's document frequency."""
    present = sorted((term for term in counts if counts[term]), key=counts.__getitem__)
    rare = present[
        : bisect_right(list(accumulate(map(counts.__getitem__, present))), _RARE_MATCHES)
    ]
    common = present[len(rare) :]
    found = _best(db, _match_expression("OR", rare), excluded, wanted) if rare else set()
    if common and (len(common) >= len(rare) or len(found) < wanted):
        # Common words tell memories apart only together.
        found |= _best(db, _match_expression("AND", common[:3]), excluded, wanted)
    if len(common) > 1 and len(found) < wanted:
        found |= _best(db, _match_expression("OR", common), excluded, wanted)
    return found


def entries(db: sqlite3.Connection, rows: Iterable[int]) -> dict[int, IndexedTerms]:
    query = f"SELECT rowid, head, body FROM words WHERE rowid IN ({','.join(map(str, rows))})"
    return {row: IndexedTerms(head.split(), body.split()) for row, head, body in db.execute(query)}


def phrase_counts(db: sqlite3.Connection, wanted: Collection[str]) -> dict[str, int]:
    """Count the memories whose phrases have each stem. A stem that none has is left out."""
    query = """SELECT stem, count(*) FROM phrases
        WHERE stem IN (SELECT value FROM json_each(?)) GROUP BY stem"""
    return dict(db.execute(query, (json.dumps(list(wanted)),))) if wanted else {}


def phrase_candidates(
    db: sqlite3.Connection, weights: Mapping[str, float], excluded: Set[int], wanted: int
) -> set[int]:
    """Return the rows whose phrases have the most weight of these stems."""
    query = """SELECT row FROM json_each(?) CROSS JOIN phrases ON stem = key
        GROUP BY row ORDER BY sum(value) DESC, row DESC"""
    with closing(db.execute(query, (json.dumps(weights),))) as rows:
        return set(islice((row for (row,) in rows if row not in excluded), min(wanted, 2**31)))


def phrases(db: sqlite3.Connection, rows: Iterable[int]) -> dict[int, list[set[str]]]:
    """Return the stems of each phrase, for those of `rows` that have phrases."""
    query = f"SELECT row, stem, phrases FROM phrases WHERE row IN ({','.join(map(str, rows))})"
    found: dict[int, dict[str, set[str]]] = {}
    for row, stem, numbers in db.execute(query):
        for number in numbers.split():
            found.setdefault(row, {}).setdefault(number, set()).add(stem)
    return {row: list(by_number.values()) for row, by_number in found.items()}


def stems(terms: Collection[str]) -> dict[str, str]:
    """Return each term's stem as the index has it."""
    found = {term: _known_stems.get(term, "") for term in terms}
    if new := [term for term, stem in found.items() if not stem]:
        if len(_known_stems) > _MAX_KNOWN_STEMS:
            _known_stems.clear()
        stemmed = _stem(new)
        _known_stems.update(stemmed)
        found.update(stemmed)
    return found


def _stem(terms: Collection[str]) -> dict[str, str]:
    """Ask SQLite, which stems only through a table."""
    try:
        db = _idle_stemmers.pop()
    except IndexError:
        db = sqlite3.connect(":memory:", check_same_thread=False)
        db.execute(f"CREATE VIRTUAL TABLE text USING fts5(terms, {_TOKENIZE})")
        db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(text, instance)")
    db.execute("INSERT INTO text VALUES (?)", (" ".join(terms),))
    found = db.execute("SELECT CAST(term AS BLOB) FROM stems ORDER BY offset").fetchall()
    db.rollback()
    _idle_stemmers.append(db)
    # Stemming works on bytes, and can cut a character in two.
    return dict(zip(terms, (stem.decode("utf-8", "replace") for (stem,) in found), strict=True))


def _add_phrases(db: sqlite3.Connection, row: int, when: Iterable[str]) -> None:
    """Store each stem with the numbers of the phrases that have it."""
    words = [(str(n), part) for n, text in enumerate(when) for w in names(text) for part in w.parts]
    stemmed = stems({part for _, part in words})
    numbers: dict[str, list[str]] = {}
    for number, part in words:
        numbers.setdefault(stemmed[part], []).append(number)
    values = ((row, stem, " ".join(each)) for stem, each in numbers.items())
    db.executemany("INSERT INTO phrases VALUES (?, ?, ?)", values)


def _index_text(text: str) -> str:
    """Return the terms to index: word parts in order, to keep adjacency, then joined forms."""
    parts: list[str] = []
    others: list[str] = []
    for name in names(text):
        parts += name.parts
        others += name.wholes
        if len(name.written) > 1 and is_unspaced(name.written):
            others += name.written  # one character can be a word
    return " ".join(parts + others)


def _match_expression(operator: str, terms: Iterable[str]) -> str:
    """Build an FTS5 query. Quoting is enough: terms have no punctuation but `+` and `#`."""
    quoted = (f'"{term[:-1]}"*' if term.endswith("*") else f'"{term}"' for term in terms)
    return "(" + f" {operator} ".join(quoted) + ")"


def _best(db: sqlite3.Connection, expression: str, excluded: Set[int], wanted: int) -> set[int]:
    """Return the best of the newest matches, by SQLite's own BM25."""
    query = "SELECT bm25(words, 2, 1), -rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC"
    with closing(db.execute(query, (expression,))) as matches:
        allowed = (match for match in matches if -match[1] not in excluded)
        scored = sorted(islice(allowed, max(_MAX_SCORED, min(wanted, 2**31))))
    return {-negated for _, negated in scored[:wanted]}
