"""Change several files atomically: stage them, commit with one rename, then roll forward."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from agentmem.base.errors import AgentmemError
from agentmem.base.files import (
    delete_file,
    remove_temp_files,
    replace_file,
    stage,
    sync_folder,
    write_atomically,
)
from agentmem.base.host import Host
from agentmem.base.locks import locked

_HOLDS_LOCK = ContextVar("holds the store's lock", default=False)
# From this many files on, one sync of the disk is quicker than one for each.
_BULK_SYNC_FILES = 1000

# A staged file and the path that it replaces. With no staged file, the path is deleted.
_Step = tuple[str | None, str]


@contextmanager
def write_lock(host: Host) -> Iterator[None]:
    """Hold the store's write lock, after finishing any commit that a killed writer left."""
    if _HOLDS_LOCK.get():
        yield
        return
    with locked(host.store_dir / ".lock"):
        token = _HOLDS_LOCK.set(True)
        try:
            _recover(host)
            yield
        finally:
            _HOLDS_LOCK.reset(token)


def finish_pending_commit(host: Host) -> bool:
    """Wait for, or finish, a commit that is under way. Returns whether there was one."""
    if not os.path.exists(_journal(host)):
        return False
    with suppress(OSError, AgentmemError), write_lock(host):  # a read-only store still reads
        pass
    return True


def commit(host: Host, changes: Mapping[Path, bytes | None], *, together: bool) -> None:
    """Write files in order, then delete those given None. `together` makes it all or nothing.

    Everything that can fail for lack of space or rights fails before the first file changes.
    """
    folders = {path.parent for path in changes}
    for folder in folders:
        _check_writable(folder)
        remove_temp_files(folder)
    steps: list[_Step] = []
    # Only on Linux does `os.sync` wait until the data is written.
    one_by_one = len(changes) < _BULK_SYNC_FILES or sys.platform != "linux"
    try:
        for path, data in changes.items():
            if path.is_dir() and not path.is_symlink():
                raise AgentmemError(f"{path} is a folder", "Nothing was changed. Move it away.")
            staged = None if data is None else str(stage(path, data, sync=one_by_one))
            steps.append((staged, str(path)))
        if sys.platform == "linux" and not one_by_one:
            os.sync()
        if together:
            write_atomically(_journal(host), json.dumps(steps).encode(), mode=0o600)
    except BaseException:
        if not _journal(host).exists():
            for folder in folders:
                remove_temp_files(folder)
        raise
    _roll_forward(host, steps)


def _journal(host: Host) -> Path:
    return host.store_dir / ".journal"


def _recover(host: Host) -> None:
    try:
        steps = [(staged, path) for staged, path in json.loads(_journal(host).read_bytes())]
    except FileNotFoundError:
        return
    except (ValueError, TypeError):  # not our journal, which is written atomically
        steps = []
    _roll_forward(host, steps)


def _roll_forward(host: Host, steps: list[_Step]) -> None:
    """Apply the steps. Deletions come last, so a failure can leave a copy but lose nothing."""
    try:
        for staged, path in sorted(steps, key=lambda step: step[0] is None):
            with suppress(FileNotFoundError):  # done before the writer was killed
                if staged is None:
                    delete_file(path)
                else:
                    replace_file(staged, path)
    except OSError:
        _journal(host).unlink(missing_ok=True)  # or it would fail every later write as well
        raise
    for folder in {os.path.dirname(path) for _, path in steps}:
        sync_folder(Path(folder))
    _journal(host).unlink(missing_ok=True)


def _check_writable(folder: Path) -> None:
    if folder.exists() and not os.access(folder, os.W_OK):
        raise AgentmemError(
            f"{folder} is read-only", "Nothing was changed. Make it writable first.", code="io"
        )
