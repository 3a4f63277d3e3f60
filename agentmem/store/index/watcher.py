"""Let a long-running process skip the scan of a folder that inotify shows to be unchanged."""

import time
from pathlib import Path
from typing import NamedTuple

from agentmem.store.folders import AMENDED, is_memory_name, scan_folder, signature
from agentmem.store.index.inotify import ChangeQueue

# A smaller folder is listed in about a millisecond, and a user has only 128 inotify queues.
FEWEST_FILES = 200
# Scan again after this long: writes through a new hard link or a memory map send no event.
_TRUSTED_SECONDS = 60.0
# Each changed name is looked at on every request, so beyond this many a scan is cheaper.
_MAX_CHANGED = 100


class _State(NamedTuple):
    changes: int
    # A watch stays on its folder even if another folder takes its path.
    identity: tuple[int, int, int] | None


class _CachedScan(NamedTuple):
    signature: str
    state: _State
    until: float


class Watcher:
    """Caches folder signatures. It is thread-safe, and no thread waits for another's scan."""

    def __init__(self, trusted_seconds: float = _TRUSTED_SECONDS) -> None:
        self._trusted_seconds = trusted_seconds
        self._changes = ChangeQueue()
        self._was_large: dict[Path, bool] = {}
        self._seen: dict[Path, _CachedScan] = {}

    def check(self, folder: Path, known: str) -> bool | frozenset[str]:
        """As `folders.has_signature`, but a large folder is listed only if it may have changed.

        After a few changes, return their names and list nothing.
        """
        seen = self._seen.get(folder)
        if seen and seen.signature == known.removesuffix(AMENDED):
            if known == seen.signature and self._is_valid(seen, folder):
                return True
            if (names := self._changed_names(seen, folder)) is not None:
                return names
        return self._scan(folder) == known

    def _changed_names(self, seen: _CachedScan, folder: Path) -> frozenset[str] | None:
        was, now = seen.state.identity, self._state(folder).identity
        names = self._changes.names_since(seen.state.changes)
        if names is None or not (was and now and was[:2] == now[:2]):
            return None
        changed = frozenset(filter(is_memory_name, names))
        return changed if len(changed) <= _MAX_CHANGED and time.monotonic() < seen.until else None

    def _is_valid(self, seen: _CachedScan, folder: Path) -> bool:
        return time.monotonic() < seen.until and seen.state == self._state(folder)

    def _scan(self, folder: Path) -> str:
        """Scan a folder and return its signature.

        The first scan only learns the size. A result is cached only if the watch began before it.
        """
        self._seen.pop(folder, None)
        before = self._state(folder)
        watched = self._was_large.get(folder) and self._changes.watch(folder)
        stamps, has_hard_link = scan_folder(folder)
        self._was_large[folder] = is_large = len(stamps) >= FEWEST_FILES
        found = signature(stamps)
        if watched and is_large and not has_hard_link and self._state(folder) == before:
            self._seen[folder] = _CachedScan(
                found, before, time.monotonic() + self._trusted_seconds
            )
        return found

    def _state(self, folder: Path) -> _State:
        try:
            info = folder.stat()
        except OSError:
            return _State(self._changes.count(), None)
        return _State(self._changes.count(), (info.st_dev, info.st_ino, info.st_ctime_ns))
