"""Build a backup: a project's memories and links as JSON. `formats/backup.py` reads it."""

import time
from collections.abc import Sequence
from typing import Any

from agentmem.base.dates import format_timestamp
from agentmem.base.text import decode
from agentmem.store.folders import read_memory_file
from agentmem.store.format.writer import render
from agentmem.store.memory import Memory
from agentmem.store.store import Filter, Store

VERSION = 1


def make_backup(
    store: Store, *, scope: str | None = None, tags: Sequence[str] = (), expired: bool = False
) -> dict[str, Any]:
    """Return the backup document, with the oldest memory first.

    Org memories belong to their own repository, so only links to them are included.
    """
    found = store.stored(Filter(scope=scope, tags=tags, include_expired=expired))
    memories = [memory for memory in reversed(found) if memory.scope != "org"]
    linkable_ids = {memory.id for memory in (*memories, *store.stored(Filter(scope="org")))}
    return {
        "version": VERSION,
        "exportedAt": format_timestamp(int(time.time())),
        "project": store.project.name,
        "memories": list(map(_record, memories)),
        "links": [
            {
                "sourceId": link.id if link.incoming else memory.id,
                "targetId": memory.id if link.incoming else link.id,
                "linkType": link.type,
                # A link has no date of its own.
                "createdAt": memory.updated or memory.date,
            }
            for memory in memories
            for link in memory.links
            if link.id in linkable_ids
        ],
    }


def _record(memory: Memory) -> dict[str, Any]:
    return {
        "id": memory.id,
        "scope": memory.scope,
        "type": memory.type,
        "title": memory.title,
        "description": memory.description,
        "content": memory.content,
        "tags": list(memory.tags),
        "files": list(memory.files),
        "hashes": dict(memory.hashes),
        "pinned": memory.pinned,
        "guard": memory.guard,
        **{key: list(items) for key, items in memory.rule_lists.items()},
        "requires": memory.requires,
        "agent": memory.agent,
        "metadata": dict(memory.metadata),
        "createdAt": memory.date,
        "updatedAt": memory.updated,
        "expiresAt": memory.expires,
        **_original_file(memory),
    }


def _original_file(memory: Memory) -> dict[str, str]:
    """Return the file's text under `file`, if it has more than the fields, such as comments."""
    try:
        text = decode(read_memory_file(memory.path))
    except FileNotFoundError:
        return {}
    rendered = set(render(memory).decode().splitlines())
    return {} if rendered.issuperset(text.splitlines()) else {"file": text}
