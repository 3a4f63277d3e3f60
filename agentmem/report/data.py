"""Collects the JSON data that the report page shows."""

import json
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

from agentmem.base.dates import format_timestamp
from agentmem.base.secrets import redact
from agentmem.base.text import printable
from agentmem.store import activity, usage
from agentmem.store.context.markup import with_redacted_content
from agentmem.store.memory import Memory
from agentmem.store.read import stats
from agentmem.store.rule_keys import rules_in_words
from agentmem.store.store import Filter, Store


def gather(store: Store, scope: str | None) -> dict[str, Any]:
    """Return the memories of `scope` (None for all), their usage, and their files' problems."""
    memories = store.memories(Filter(scope=scope, include_expired=True))
    ids, uses = {memory.id for memory in memories}, usage.by_id(store)
    unused = {memory.path for memory in stats.unused(store, memories)}
    folders = {folder.path for folder in store.folders if scope in (None, folder.scope)}
    contents = {
        "project": store.project.name,
        "projectId": store.project.id,
        "scope": scope,
        "made": format_timestamp(int(time.time())),
        "unusedDays": stats.UNUSED_DAYS,
        # A page of one scope may be passed on, and the week also counts the private memories.
        "week": activity.week_in_words(activity.week(store)) if scope is None else "",
        "memories": [
            {
                **_describe(store, memory, ids),
                "uses": uses[memory.id].times if memory.id in uses else {},
                "lastUsed": format_timestamp(int(uses[memory.id].last))
                if memory.id in uses
                else None,
                "unused": memory.path in unused,
            }
            for memory in memories
        ],
        "problems": [
            f"{store.host.display(each.path)}: {each.cause}"
            for each in store.problems()
            if Path(each.path).parent in folders
        ],
    }
    return {key: _sanitized(value) for key, value in contents.items()}


def _describe(store: Store, memory: Memory, ids: Collection[str]) -> dict[str, Any]:
    """Return a memory as JSON data that names no memory outside `ids`, which may be private."""
    links = tuple(link for link in memory.links if link.id in ids)
    # Only the notes about files: the others can name a memory that is not on the page.
    notes = tuple(drift.note for drift in store.files.drift(memory))
    path = store.host.display(memory.path)
    shown = with_redacted_content(memory)._replace(links=links, notes=notes, path=path)
    # One string, so that redaction sees each value next to the key that marks it as a secret.
    metadata = json.dumps(dict(memory.metadata), ensure_ascii=False) if memory.metadata else ""
    rules = rules_in_words(memory._replace(files=()))  # the page lists the files itself
    return {**shown.to_json(), "metadata": metadata, "rules": rules}


def _sanitized(value: Any) -> Any:
    """Remove secrets and control characters from every string in `value`.

    A hand-written memory can hold either, and pages get passed on.
    """
    if isinstance(value, str):
        return redact(printable(value))
    if isinstance(value, dict):
        return {key: _sanitized(each) for key, each in value.items()}
    return list(map(_sanitized, value)) if isinstance(value, list | tuple) else value
