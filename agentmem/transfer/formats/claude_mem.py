"""claude-mem's SQLite database: observations, and the summaries of sessions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from agentmem.base.errors import Invalid, NotFound
from agentmem.base.limits import IMPORT
from agentmem.store.memory import Fields
from agentmem.store.store import Store
from agentmem.transfer.formats import _json
from agentmem.transfer.records import (
    ImportFormat,
    ImportItem,
    ImportRecord,
    Skipped,
    or_skipped,
    safe_excerpt,
    type_and_tags,
)
from agentmem.transfer.source_files import SourceFiles

_FILE = "claude-mem.db"
_TYPES = {
    "bugfix": "gotcha",
    "security_alert": "gotcha",
    "security_note": "gotcha",
    "discovery": "learning",
}
_SUMMARY_COLUMNS = ("investigated", "learned", "completed", "notes", "next_steps")

Row = dict[str, Any]


def _read(tree: SourceFiles, store: Store) -> Iterator[ImportItem]:
    if not tree.path.is_file():
        raise NotFound(f"there is no {_FILE} there", "Name claude-mem's database file.")
    names = [tree.project] if tree.project else _project_names(store)
    try:
        with closing(sqlite3.connect(f"{tree.path.as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda raw: raw.decode("utf-8", "replace")
            observations = _rows(db, "observations", names)
            summaries = _rows(db, "session_summaries", names)
            if not observations and not summaries:
                raise _no_such_project(db, names)
    except sqlite3.Error as error:
        raise Invalid(f"it cannot be read as claude-mem's database: {error}") from None
    for row in observations:
        yield from or_skipped(_key("observation", row), _observation(store, row))
    for row in summaries[:-1]:
        reason = "a later session's summary replaces it as the handoff"
        yield Skipped.because(_key("summary", row), reason, "replaced")
    for row in summaries[-1:]:
        yield from or_skipped(_key("summary", row), _summary(store, row))


def _project_names(store: Store) -> list[str]:
    project = store.project
    main = project.checkout.main_root if project.checkout else project.root
    return list(dict.fromkeys([main.name, project.root.name, project.name]))


def _rows(db: sqlite3.Connection, table: str, names: list[str]) -> list[Row]:
    """Return a table's rows for these projects, oldest first.

    The size limit applies to these rows, not to the file, most of which is session data.
    """
    columns = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
    project_columns = [column for column in ("project", "merged_into_project") if column in columns]
    if not project_columns:
        return []
    # A worktree's rows are filed under `repository/worktree`.
    pairs = [(column, name) for column in project_columns for name in names]
    where = " OR ".join(f"instr({column} || '/', ? || '/') = 1" for column, _ in pairs)
    order = "created_at_epoch, id" if "created_at_epoch" in columns else "id"
    rows, size = [], 0
    query = f"SELECT * FROM {table} WHERE {where} ORDER BY {order}"
    for values in db.execute(query, [name for _, name in pairs]):
        size += sum(len(value) for value in values if isinstance(value, str | bytes))
        IMPORT.check(size, "this project's part of the database")
        rows.append(dict(zip(columns, values, strict=False)))
    return rows


def _no_such_project(db: sqlite3.Connection, names: list[str]) -> NotFound:
    found = db.execute("SELECT DISTINCT project FROM observations ORDER BY 1 LIMIT 20")
    known = ", ".join(safe_excerpt(str(name), 60) for (name,) in found)
    hint = f"Choose one with --source-project: {known}" if known else "It holds no observations."
    return NotFound(f"it holds nothing for the project {names[0]}", hint)


def _key(kind: str, row: Row) -> str:
    """Build a row's key. It includes the time, since row ids repeat across machines."""
    return f"{kind} {row.get('id')} of {row.get('created_at') or row.get('created_at_epoch')}"


def _observation(store: Store, row: Row) -> Iterator[ImportItem]:
    if row.get("type") == "sensitive":
        yield Skipped.because(_key("observation", row), "claude-mem marks it sensitive", "refused")
        return
    body = _json.field(row, "narrative", "") or _json.field(row, "text", "")
    facts = "\n".join(f"- {fact}" for fact in _list(row, "facts"))
    fields: Fields = {
        "title": _json.field(row, "title", ""),
        "description": _json.field(row, "subtitle", ""),
        "content": "\n\n".join(filter(None, [body, facts])),
        **type_and_tags(_json.field(row, "type", ""), _TYPES, _list(row, "concepts")),
        **_files_and_date(store, row, _list(row, "files_modified") or _list(row, "files_read")),
    }
    yield ImportRecord(_key("observation", row), fields)


def _summary(store: Store, row: Row) -> Iterator[ImportItem]:
    parts = {
        name.replace("_", " ").capitalize(): _json.field(row, name, "") for name in _SUMMARY_COLUMNS
    }
    fields: Fields = {
        "type": "handoff",
        "title": _json.field(row, "request", ""),
        "content": "\n\n".join(f"{label}: {text}" for label, text in parts.items() if text),
        **_files_and_date(store, row, _list(row, "files_edited")),
    }
    yield ImportRecord(_key("summary", row), fields)


def _files_and_date(store: Store, row: Row, paths: list[str]) -> Fields:
    files = []
    for path in paths:
        with suppress(Invalid):  # a session also touches files outside the project
            files.append(store.entry(path))
    day = _json.date(row, "created_at") or _json.date(row, "created_at_epoch")
    return {"files": files, "date": day}


def _list(row: Row, column: str) -> list[str]:
    try:
        return _json.texts({column: _json.parse_json(_json.field(row, column, "") or "[]")}, column)
    except Invalid:
        raise Invalid(f"`{column}` is not a JSON list of texts") from None


def _places(store: Store) -> list[Path]:
    folder = store.host.path_from("CLAUDE_MEM_DATA_DIR") or store.host.home / ".claude-mem"
    return [folder / _FILE]


FORMAT = ImportFormat(
    "claude-mem",
    read=_read,
    recognises=lambda tree: (
        (tree.path / _FILE).is_file() or tree.head(tree.path).startswith("SQLite format 3\0")
    ),
    places=_places,
    start=lambda path: path / _FILE if path.is_dir() else path,
)
