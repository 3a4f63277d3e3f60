"""Earlier versions of memories, kept for 30 days so that a delete or an update can be undone."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from agentmem.base.dates import DAY
from agentmem.store.format.reader import load_memory
from agentmem.store.memory import WRITABLE_SCOPES, Memory
from agentmem.store.store import Store

KEPT_DAYS = 30
_PRIVATE = ("local", "global")


class Trashed(NamedTuple):
    """One version of a memory in the trash."""

    when: int  # nanoseconds
    scope: str
    # deleted, updated, replaced (a handoff), expired, or undone by a restore.
    reason: str
    id: str
    path: Path

    @property
    def is_old(self) -> bool:
        return time.time() - self.when / 1e9 > KEPT_DAYS * DAY


def new_path(store: Store, memory: Memory, reason: str) -> Path:
    name = f"{time.time_ns()}.{memory.scope}.{reason}.{memory.id[:200]}.md"
    return _folder(store, memory.scope) / name


def contents(store: Store) -> list[Trashed]:
    """List the trash, newest first."""
    found = []
    for folder in (each.path / ".trash" for each in store.folders if each.scope in _PRIVATE):
        for name in os.listdir(folder) if folder.is_dir() else ():
            parts = name.removesuffix(".md").split(".", 3)
            if len(parts) == 4 and parts[0].isdecimal() and parts[1] in WRITABLE_SCOPES:
                found.append(Trashed(int(parts[0]), parts[1], parts[2], parts[3], folder / name))
    return sorted(found, reverse=True)


def load(item: Trashed) -> Memory | None:
    parsed = load_memory(str(item.path), item.scope)
    return parsed.memory._replace(id=item.id) if parsed else None


def deleted(store: Store) -> list[Memory]:
    """Return the memories that were deleted on purpose, which capture must not save again."""
    loaded = (load(item) for item in contents(store) if item.reason == "deleted")
    return [memory for memory in loaded if memory]


def _folder(store: Store, scope: str) -> Path:
    """Return a scope's trash. Team memories use the local one, which git does not see."""
    return store.folder("global" if scope == "global" else "local") / ".trash"
