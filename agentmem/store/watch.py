"""For a process that keeps running: knowing that a folder is unchanged without listing it."""

import threading
import time
from pathlib import Path
from typing import NamedTuple

from agentmem.base.inotify import Changes
from agentmem.store.folders import signature, survey

# A smaller folder is listed in about a millisecond, and a user has only 128 inotify queues.
FEWEST_FILES = 200
# The bound on what sends no event: a write through a new hard link, or to a file still mapped.
_TRUSTED_SECONDS = 60.0


class _Seen(NamedTuple):
    signature: str
    # A watch stays on its folder when the path comes to name another.
    identity: tuple[int, int, int]
    until: float


class Watcher:
    def __init__(self, trusted_seconds: float = _TRUSTED_SECONDS) -> None:
        self._trusted_seconds = trusted_seconds
        self._lock = threading.Lock()
        self._changes = Changes()
        self._large: set[Path] = set()
        self._seen: dict[Path, _Seen] = {}

    def signature_of(self, folder: Path) -> str:
        """As `folders.signature_of`, but a large folder is listed only if it may have changed."""
        with self._lock:
            if self._changes.happened():
                self._seen.clear()
            seen = self._seen.get(folder)
            if seen and seen.identity == _identity(folder) and time.monotonic() < seen.until:
                return seen.signature
            return self._list(folder)

    def _list(self, folder: Path) -> str:
        self._seen.pop(folder, None)
        # The watch comes first, so that a change during the listing leaves an event.
        identity = _identity(folder) if folder in self._large else None
        watched = identity is not None and self._changes.watch(folder)
        stamps, has_hard_link = survey(folder)
        if len(stamps) >= FEWEST_FILES:
            self._large.add(folder)
        found = signature(stamps)
        if identity and watched and not has_hard_link:
            self._seen[folder] = _Seen(found, identity, time.monotonic() + self._trusted_seconds)
        return found


def _identity(folder: Path) -> tuple[int, int, int] | None:
    try:
        info = folder.stat()
    except OSError:
        return None
    return info.st_dev, info.st_ino, info.st_ctime_ns
