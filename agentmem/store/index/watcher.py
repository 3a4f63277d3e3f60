"""For a process that keeps running: knowing that a folder is unchanged without listing it."""

import time
from pathlib import Path
from typing import NamedTuple

from agentmem.store.folders import scan_folder, signature
from agentmem.store.index.inotify import ChangeQueue

# A smaller folder is listed in about a millisecond, and a user has only 128 inotify queues.
FEWEST_FILES = 200
# The bound on what sends no event: a write through a new hard link, or to a file still mapped.
_TRUSTED_SECONDS = 60.0


class _State(NamedTuple):
    changes: int
    # A watch stays on its folder when the path comes to name another.
    identity: tuple[int, int, int] | None


class _Seen(NamedTuple):
    signature: str
    state: _State
    until: float


class Watcher:
    """Several threads may use one, and none waits for another's listing."""

    def __init__(self, trusted_seconds: float = _TRUSTED_SECONDS) -> None:
        self._trusted_seconds = trusted_seconds
        self._changes = ChangeQueue()
        self._was_large: dict[Path, bool] = {}
        self._seen: dict[Path, _Seen] = {}

    def has_signature(self, folder: Path, known: str) -> bool:
        """As `folders.has_signature`, but a large folder is listed only if it may have changed."""
        seen = self._seen.get(folder)
        if seen and seen.signature == known and self._still_holds(seen, folder):
            return True
        return self._list(folder) == known

    def _still_holds(self, seen: _Seen, folder: Path) -> bool:
        return time.monotonic() < seen.until and seen.state == self._state(folder)

    def _list(self, folder: Path) -> str:
        """A first listing tells the size. The watch has to come before the one that is kept."""
        self._seen.pop(folder, None)
        before = self._state(folder)
        watched = self._was_large.get(folder) and self._changes.watch(folder)
        stamps, has_hard_link = scan_folder(folder)
        self._was_large[folder] = is_large = len(stamps) >= FEWEST_FILES
        found = signature(stamps)
        if watched and is_large and not has_hard_link and self._state(folder) == before:
            self._seen[folder] = _Seen(found, before, time.monotonic() + self._trusted_seconds)
        return found

    def _state(self, folder: Path) -> _State:
        try:
            info = folder.stat()
        except OSError:
            return _State(self._changes.count(), None)
        return _State(self._changes.count(), (info.st_dev, info.st_ino, info.st_ctime_ns))
