"""Copies of files from before we changed them. They are for the person: we never restore one."""

import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from agentmem.base.files import make_private_dir, remove_temp_files, write_atomically
from agentmem.base.host import Host
from agentmem.base.limits import MIB
from agentmem.base.text import sha256_hex
from agentmem.installer.pending_files import Change
from agentmem.installer.receipt import install_dir

PER_FILE = 5
BYTES_PER_FILE = 128 * MIB
_TIME_FORMAT = "%Y%m%dT%H%M%S.%f"
_TIME_PATTERN = r"\d{8}T\d{6}\.\d{6}"


def backups_dir(host: Host) -> Path:
    return install_dir(host) / "backups"


def back_up(host: Host, change: Change) -> None:
    """Save the file's old content in private, since configs hold tokens, and prune its old copies.

    A copy from before a server was removed or replaced is never pruned: it may be the only one.
    """
    is_unedited_copy = change.items and not (change.parts or change.removed)
    if change.is_link or is_unedited_copy or not change.before:
        return
    folder = make_private_dir(backups_dir(host))
    remove_temp_files(folder)
    series = _series(change)
    pattern = re.compile(_TIME_PATTERN + re.escape(series))
    earlier = sorted((p for p in folder.iterdir() if pattern.fullmatch(p.name)), reverse=True)
    write_atomically(folder / f"{_next_time(earlier)}{series}", change.before, mode=0o600)
    if earlier and earlier[0].read_bytes() == change.before:  # the change is being tried again
        earlier.pop(0).unlink()
    if change.removed:
        return
    size = len(change.before)
    for number, path in enumerate(earlier, 2):
        size += path.stat().st_size
        if number > PER_FILE or size > BYTES_PER_FILE:
            path.unlink()


def _series(change: Change) -> str:
    """Return the ending that the names of this file's copies share. A removal has its own."""
    key = os.fsencode(change.real) + "".join(change.removed).encode("utf-8", "replace")
    digest = sha256_hex(key)[:6]
    return f"_{change.path.parent.name[:40].lstrip('.')}-{change.path.name}-{digest}.bak"


def _next_time(earlier: list[Path]) -> str:
    """Return a timestamp that sorts after the earlier copies', even if the clock was set back."""
    now = datetime.now(UTC)
    if earlier:
        newest = datetime.strptime(earlier[0].name.partition("_")[0], _TIME_FORMAT)
        now = max(now, newest.replace(tzinfo=UTC) + timedelta(microseconds=1))
    return now.strftime(_TIME_FORMAT)
