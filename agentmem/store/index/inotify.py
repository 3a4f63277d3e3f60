"""Ask Linux's inotify whether anything in a folder has changed.

This is hand-written because the answer must be synchronous. The kernel queues an event before the
call that caused it returns, so an empty queue proves that nothing has changed yet. watchdog and
watchfiles report later, from a thread. inotify_simple would do, but it runs ldconfig or a compiler
to find libc.
"""

import os
import re
import struct
import sys
import threading
from io import FileIO
from pathlib import Path

# IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, and every move, creation and deletion: see inotify(7).
_CHANGES = 0x002 | 0x004 | 0x008 | 0xFC0
# On a network or FUSE mount, a file can change without this kernel knowing.
_LOCAL = frozenset(("bcachefs", "btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"))
# The fixed part of an event ends with the length of the name that follows it.
_EVENT = struct.Struct("iIII")
_MAX_NAMES = 1000


class ChangeQueue:
    """One inotify queue, which can watch several folders."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queue: FileIO | None = None
        self._count = 0
        # The count at each name's latest change. Changes up to `_unnamed` are not all listed.
        self._names: dict[str, int] = {}
        self._unnamed = 0

    def watch(self, folder: Path) -> bool:
        """Start watching a folder. Returns False if its changes would not be reported."""
        if sys.platform != "linux":  # macOS and Windows report changes only after a delay
            return False
        try:
            if not is_local(folder):
                return False
            with self._lock:
                if self._queue is None:
                    self._queue = FileIO(_call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC))
            _call("inotify_add_watch", self._queue.fileno(), os.fsencode(folder), _CHANGES)
        except (OSError, ImportError):  # no queue or watch is left; no /proc; no ctypes
            return False
        return True

    def count(self) -> int:
        """Return a number that grows with any change in a watched folder, even on overflow."""
        with self._lock:
            self._read_events()
            return self._count

    def names_since(self, count: int) -> list[str] | None:
        """Return the names that have changed in any watched folder, or None if that is unknown."""
        with self._lock:
            self._read_events()
            if count < self._unnamed:
                return None
            return [name for name, changed in self._names.items() if changed > count]

    def _read_events(self) -> None:
        while self._queue is not None and (data := self._queue.read(65536)):
            self._count += 1
            start = 0
            while start < len(data):
                end = start + _EVENT.size + _EVENT.unpack_from(data, start)[-1]
                name, start = os.fsdecode(data[start + _EVENT.size : end].rstrip(b"\0")), end
                self._names[name] = self._count
                # An overflow has no name, and nor has a change to the folder itself.
                if not name or len(self._names) > _MAX_NAMES:
                    self._names, self._unnamed = {}, self._count


def is_local(folder: Path) -> bool:
    return file_system(folder) in _LOCAL


def file_system(folder: Path) -> str | None:
    """Return the file system type of the mount that holds `folder`."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        facts = Path(f"/proc/self/fdinfo/{descriptor}").read_bytes()
    finally:
        os.close(descriptor)
    if mount := re.search(rb"(?m)^mnt_id:\s*(\d+)", facts):
        mounts = Path("/proc/self/mountinfo").read_bytes()
        if line := re.search(rb"(?m)^%s .*? - (\S+)" % mount[1], mounts):
            return os.fsdecode(line[1])
    return None


def _call(name: str, *arguments: int | bytes) -> int:
    import ctypes  # noqa: PLC0415

    result: int = getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name} failed")
    return result
