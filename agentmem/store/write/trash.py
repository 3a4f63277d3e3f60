"""Earlier versions of memories, kept for 30 days so that a delete or an update can be undone."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.base import caches
from agentmem.base.dates import DAY
from agentmem.base.files import read_if_present, write_atomically
from agentmem.base.text import short_hash
from agentmem.store.memory import WRITABLE_SCOPES, Memory
from agentmem.store.store import Store

KEPT_DAYS = 30
# A memory as it was before it moved to the team.
PROMOTED = "promoted"
# A memory as it was copied to the global scope.
COPIED = "copied"
# A team memory as it was last written here. Until it is committed, `git clean` can remove it.
SPARE = "spare"
_PRIVATE = ("local", "global")


class Trashed(NamedTuple):
    """One version of a memory in the trash."""

    when: int  # nanoseconds
    scope: str
    # deleted, updated, replaced (a handoff), expired, undone by a restore, the dropped side of
    # a conflict, PROMOTED, COPIED or SPARE.
    reason: str
    id: str
    path: Path


def new_path(store: Store, memory: Memory, reason: str, *, after: int) -> Path:
    """Name a version. It sorts `after` the one before, even if the clock has been set back."""
    name = f"{max(time.time_ns(), after + 1)}.{memory.scope}.{reason}.{memory.id[:200]}.md"
    return _folder(store, memory.scope) / name


def contents(store: Store) -> list[Trashed]:
    """List the trash, newest first."""
    return sorted(filter(None, (parse_path(f / name) for f, name in _names(store))), reverse=True)


def old_versions(store: Store) -> list[Trashed]:
    """List the versions older than KEPT_DAYS. Every write does this, so only those are parsed."""
    limit = (time.time() - KEPT_DAYS * DAY) * 1e9
    stamped = ((folder, name, name.partition(".")[0]) for folder, name in _names(store))
    old = (f / name for f, name, when in stamped if when.isdecimal() and int(when) < limit)
    return list(filter(None, map(parse_path, old)))


def parse_path(path: Path) -> Trashed | None:
    """Read a version's file name. Return None for a file that is not ours."""
    parts = path.name.removesuffix(".md").split(".", 3)
    if len(parts) == 4 and parts[0].isdecimal() and parts[1] in WRITABLE_SCOPES:
        return Trashed(int(parts[0]), parts[1], parts[2], parts[3], path)
    return None


def load(item: Trashed) -> Memory | None:
    from agentmem.store.format.reader import load_memory  # a hook that clears the trash needs none  # noqa: PLC0415

    parsed = load_memory(str(item.path), item.scope)
    return parsed.memory._replace(id=item.id) if parsed else None


def deleted(store: Store) -> list[Memory]:
    """Return the memories that were deleted on purpose, which capture must not save again."""
    loaded = (load(item) for item in contents(store) if item.reason == "deleted")
    return [memory for memory in loaded if memory]


# This runs inside a write or a hook, so one call does only so much. The next goes on.
_MOST_ERASED = 100


_ERASED = ".erased"


def record_erased(folder: Path, texts: Iterable[bytes]) -> None:
    """Keep hashes of the texts that a purge has erased, by which sync tells that from a loss."""
    hashes = _erased_hashes(folder) | {short_hash(text).encode() for text in texts}
    write_atomically(folder / _ERASED, b"\n".join(sorted(hashes)), mode=0o600)


def was_erased(folder: Path, text: bytes) -> bool:
    return short_hash(text).encode() in _erased_hashes(folder)


def _erased_hashes(folder: Path) -> set[bytes]:
    return set((read_if_present(folder / _ERASED) or b"").split())


def clear_in_passing(store: Store) -> None:
    """Erase some old versions and unused caches, so that nobody has to run `gc`. Never fails."""
    caches.clear_unused(store.host, keep=store.cache_path)
    with suppress(OSError):
        old = old_versions(store)
        if old and not store.settings.error:
            for item in old[:_MOST_ERASED]:
                item.path.unlink(missing_ok=True)


def _names(store: Store) -> Iterator[tuple[Path, str]]:
    for folder in (each.path / ".trash" for each in store.folders if each.scope in _PRIVATE):
        yield from ((folder, name) for name in (os.listdir(folder) if folder.is_dir() else ()))


def _folder(store: Store, scope: str) -> Path:
    """Return a scope's trash. Team memories use the local one, which git does not see."""
    return store.folder("global" if scope == "global" else "local") / ".trash"
