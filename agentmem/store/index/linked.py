"""Read and write the index's records of the source files that linked memories come from."""

import json
from collections.abc import Container, Sequence
from sqlite3 import Connection
from typing import Any

from agentmem.base.jsondata import parse_json
from agentmem.store.index.database import Index
from agentmem.store.memory import Memory


def remember(db: Connection, key: str, value: object) -> None:
    """Keep JSON data under a key."""
    db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?)", (ascii(key), json.dumps(value)))


def recalled(db: Connection, key: str) -> Any:
    """Return what `remember` kept, or None."""
    found = db.execute("SELECT value FROM sources WHERE key = ?", (ascii(key),)).fetchone()
    return parse_json(found[0]) if found else None


def forget_others(db: Connection, prefix: str, names: Sequence[str]) -> None:
    """Drop each key that has `prefix`, unless the rest of it is one of `names`."""
    kept: Container[str] = {ascii(prefix + name) for name in names}
    for (key,) in db.execute("SELECT key FROM sources").fetchall():
        if key[1:].startswith(prefix) and key not in kept:
            db.execute("DELETE FROM sources WHERE key = ?", (key,))


def imported(index: Index) -> list[Memory]:
    """Return the memories that `import` made."""
    return list(index.select("WHERE row IN (SELECT row FROM imports)").values())


def imports_token(db: Connection) -> list[int | None]:
    """Return a value that changes whenever one of the `imported` memories does."""
    return list(db.execute("SELECT count(*), max(row) FROM imports").fetchone())


def held_by(index: Index, paths: Sequence[str]) -> list[Memory]:
    """Return the linked memories whose text is in one of these files."""
    clause = "WHERE row IN (SELECT row FROM holders WHERE path IN (SELECT value FROM json_each(?)))"
    return list(index.select(clause, (json.dumps(paths),)).values())


def holders(db: Connection) -> dict[int, dict[str, int]]:
    """Return, by row, the files that hold each linked memory, and where it ends in each."""
    found: dict[int, dict[str, int]] = {}
    for row, path, end in db.execute("SELECT row, path, last_byte FROM holders"):
        found.setdefault(row, {})[path] = end
    return found


def has_memories(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM memories WHERE scope = 'linked' LIMIT 1").fetchone())


def rows_by_file(db: Connection) -> dict[str, list[int]]:
    """Return the rows of the linked memories, by the absolute path of their file."""
    query = f"""SELECT json_extract(memory, '$[{Memory._fields.index("path")}]'), row
        FROM memories JOIN texts USING (row) WHERE scope = 'linked'"""
    found: dict[str, list[int]] = {}
    for path, row in db.execute(query):
        found.setdefault(path, []).append(row)
    return found
