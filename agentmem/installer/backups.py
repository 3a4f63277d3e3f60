"""Copies of files from before we changed them. They are for the person: we never restore one."""

import hashlib
import os
from datetime import UTC, datetime
from pathlib import Path

from agentmem.base.files import make_private_dir, remove_temp_files, write_atomically
from agentmem.base.host import Host
from agentmem.base.limits import MIB
from agentmem.installer.pending_files import Change
from agentmem.installer.receipt import install_dir

PER_FILE = 5
MOST_FILES = 200
MOST_BYTES = 128 * MIB


def backups_dir(host: Host) -> Path:
    return install_dir(host) / "backups"


def back_up(host: Host, change: Change) -> None:
    """Save the file's old content, and prune old copies. They are private: configs hold tokens."""
    if not change.before:
        return
    folder = make_private_dir(backups_dir(host))
    remove_temp_files(folder)
    # The last copy of a removed server is counted apart, so that later edits do not push it out.
    series = os.fsencode(change.real) + "".join(change.removed).encode("utf-8", "replace")
    digest = hashlib.sha256(series).hexdigest()[:6]
    source = f"{change.path.parent.name[:40].lstrip('.')}-{change.path.name}-{digest}.bak"
    timestamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%f")
    write_atomically(folder / f"{timestamp}_{source}", change.before, mode=0o600)

    own = sorted((path for path in folder.iterdir() if path.name.endswith(source)), reverse=True)
    for path in own[PER_FILE:]:
        path.unlink()
    size = 0
    for number, path in enumerate(sorted(folder.glob("*.bak"), reverse=True), 1):
        size += path.stat().st_size
        if number > MOST_FILES or size > MOST_BYTES:
            path.unlink()
