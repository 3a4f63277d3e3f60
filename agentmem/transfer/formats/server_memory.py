"""The knowledge graph of @modelcontextprotocol/server-memory: JSON lines."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentmem.base.errors import Invalid
from agentmem.store.store import Store
from agentmem.transfer.formats import _json
from agentmem.transfer.records import (
    ImportFormat,
    ImportItem,
    ImportRecord,
    Relation,
    or_skipped,
    type_and_tags,
)


def is_graph(text: str) -> bool:
    """Whether a text starts like server-memory's graph, rather than a backup."""
    start = text[:4096].lstrip()
    return '"memories"' not in start and bool(re.search('"(entity|relation)Type"\\s*:', start))


def read_lines(text: str) -> Iterator[ImportItem]:
    """Yield a record for each entity, and a link for each relation."""
    if not text.strip():
        raise Invalid("it is empty")
    # Not splitlines: JSON leaves U+2028 unescaped inside a string.
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if line.strip():
            yield from or_skipped(f"line {number}", _line(line))


def _line(line: str) -> Iterator[ImportItem]:
    record = _json.as_object(_json.parse_json(line, lines=False))
    if record.get("type") == "relation":
        kind = _json.field(record, "relationType", "related")
        yield Relation(_json.name(record, "from"), kind, _json.name(record, "to"))
    elif record.get("type") == "entity" and (name := _json.name(record, "name")):
        facts = _json.field(record, "observations", list[Any]())
        if not all(isinstance(fact, str) for fact in facts):
            raise Invalid("`observations` must be a list of texts")
        content = facts[0] if len(facts) == 1 else "\n".join(f"- {fact}" for fact in facts)
        kind = _json.field(record, "entityType", "")
        yield ImportRecord(name, {"title": name, "content": content, **type_and_tags(kind, {})})
    else:
        raise Invalid("it is neither a named entity nor a relation")


def _places(store: Store) -> list[Path]:
    """Return the graph's file if it is inside this project, since a graph names no project."""
    path = store.host.path_from("MEMORY_FILE_PATH")
    return [path] if path and path.resolve().is_relative_to(store.project.root) else []


FORMAT = ImportFormat(
    "server-memory",
    read=lambda tree, store: read_lines(tree.text(tree.path)),
    recognises=lambda tree: (
        tree.path.suffix.lower() == ".jsonl"
        or (tree.path.suffix.lower() != ".md" and is_graph(tree.head(tree.path)))
    ),
    places=_places,
)
