"""Build a backup: a project's memories and links as JSON. `formats/backup.py` reads it."""

import base64
import json
import time
from collections.abc import Sequence
from typing import Any

from agentmem.base.dates import format_timestamp
from agentmem.base.text import NOT_UNICODE, count, decode, encoding_problem
from agentmem.project.identity import is_about
from agentmem.store.folders import read_memory_file
from agentmem.store.format.writer import render
from agentmem.store.memory import Memory
from agentmem.store.store import Filter, Store
from agentmem.store.write import trash

VERSION = 1
_REMOVED = ("deleted", "expired", "replaced")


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
        "projectId": store.project.id,
        "memories": [_record_for(store, memory) for memory in memories],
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


def why_keep_backup(store: Store, document: dict[str, Any], old: str) -> str:
    """Say why a file with this text should not be replaced by the backup `document`, or ""."""
    try:
        earlier = json.loads(old)
        saved = [(str(each["scope"]), str(each["id"])) for each in earlier["memories"]]
    except (ValueError, RecursionError, TypeError, KeyError):
        return "exists, and is not an agentmem backup"
    if "exportedAt" not in earlier:
        return "exists, and is not an agentmem backup"
    if not is_about(earlier, store.project):
        return "is the backup of another project"
    # A scope that has vanished as a whole was lost or filtered out, and that backup is its record.
    known = {each["id"] for each in document["memories"]}
    if known:
        known |= {item.id for item in trash.contents(store) if item.reason in _REMOVED}
        known |= {m.id for m in store.stored(Filter(include_expired=True)) if m.has_expired}
    for scope in dict.fromkeys(scope for scope, _ in saved):
        ids = {memory_id for its_scope, memory_id in saved if its_scope == scope}
        if known.isdisjoint(ids):
            return f"holds {count(len(ids), f'{scope} memory')} that the new backup would lack"
    return ""


def _record_for(store: Store, memory: Memory) -> dict[str, Any]:
    """Return a memory's record. An agent gets no text in a form that could not be checked."""
    if store.reader is None:
        return {**_record(memory), **_original_file(memory)}
    shown = store.as_shown(memory)
    text = _original_file(memory).get("file") if shown == memory else None
    return {**_record(shown), **({"file": text} if text else {})}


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
    }


def _original_file(memory: Memory) -> dict[str, str]:
    """Return the file's text under `file`, if it has more than the fields, such as comments."""
    try:
        data = read_memory_file(memory.path)
    except FileNotFoundError:
        return {}
    text = decode(data)
    if encoding_problem(data) == NOT_UNICODE:  # the text may be misread, so the bytes go too
        return {"file": text, "fileBase64": base64.b64encode(data).decode()}
    rendered = set(render(memory).decode().splitlines())
    return {} if rendered.issuperset(text.splitlines()) else {"file": text}
