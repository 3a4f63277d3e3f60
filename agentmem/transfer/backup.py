"""A project's memories and links as one JSON document. `formats/backup.py` reads it back."""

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
    """Oldest first. Org memories belong to their repository, so only links to them are kept."""
    found = store.stored(Filter(scope=scope, tags=tags, include_expired=expired))
    memories = [memory for memory in reversed(found) if memory.scope != "org"]
    ends = {memory.id for memory in (*memories, *store.stored(Filter(scope="org")))}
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
            if link.id in ends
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
        "agent": memory.agent,
        "metadata": dict(memory.metadata),
        "createdAt": memory.date,
        "updatedAt": memory.updated,
        "expiresAt": memory.expires,
        **_hand_written(memory),
    }


def _hand_written(memory: Memory) -> dict[str, str]:
    """The file itself, if it has lines that the fields do not hold, such as comments."""
    try:
        text = decode(read_memory_file(memory.path))
    except FileNotFoundError:
        return {}
    ours = set(render(memory).decode().splitlines())
    return {} if ours.issuperset(text.splitlines()) else {"file": text}
