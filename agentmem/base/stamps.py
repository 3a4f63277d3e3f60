"""Tell from `stat` whether a file has changed."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

if sys.platform == "win32":
    from agentmem.base.windows import change_time_ns

# A second write within one tick of the file system's clock can leave a stamp as it was.
_TICK_NS, _COARSE_TICK_NS = 30_000_000, 2_000_000_000


class Stamp(NamedTuple):
    """What tells one version of a file from the next."""

    size: int
    mtime_ns: int
    # As POSIX means it, also on Windows. Sync tools set the mtime, but cannot set this.
    ctime_ns: int
    inode: int

    @property
    def changed_ns(self) -> int:
        return max(self.mtime_ns, self.ctime_ns)

    def is_settled(self, now_ns: int) -> bool:
        """Whether the file's times are a clock tick from `now_ns`, so that a write now shows."""
        return is_settled(self.mtime_ns, now_ns) and is_settled(self.ctime_ns, now_ns)


def is_settled(changed_ns: int, now_ns: int) -> bool:
    """Whether a file's time is a clock tick away. One in whole seconds has a coarse clock."""
    tick = _TICK_NS if changed_ns % 1_000_000_000 else _COARSE_TICK_NS
    return abs(now_ns - changed_ns) >= tick


def stamp_of(path: Path | str, *, follow_links: bool = True) -> Stamp | None:
    """Return a file's stamp, or None if there is no such file."""
    try:
        info = os.stat(path, follow_symlinks=follow_links)
    except (OSError, ValueError):
        return None
    ctime_ns = info.st_ctime_ns
    if sys.platform == "win32":
        with suppress(OSError):
            ctime_ns = max(ctime_ns, change_time_ns(path))
    return Stamp(info.st_size, info.st_mtime_ns, ctime_ns, info.st_ino)


def stamp_text(path: Path | str) -> str:
    """Return a file's stamp as text, for a cache to keep. It is empty if there is no such file."""
    return " ".join(map(str, stamp_of(path) or ()))


def settled_stamp_text(path: Path | str) -> str:
    """As `stamp_text`, but a file that may still change unnoticed gets one that never matches."""
    stamp, now = stamp_of(path), time.time_ns()
    if stamp and not stamp.is_settled(now):
        return f"unsettled at {now}"
    return " ".join(map(str, stamp or ()))
