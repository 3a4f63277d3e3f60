"""Writing several files so that all of them change, or none does."""

import errno
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agentmem.base.files import (
    delete_file,
    make_private_dir,
    read_if_present,
    replace_file,
    stage,
    sync_folder,
    write_link,
)
from agentmem.installer.pending_files import Change, read_link


class ChangedSincePlanned(Exception):
    """Someone else wrote the file after we read it."""

    def __init__(self, path: Path) -> None:
        self.path = path


def write_all(changes: Sequence[Change]) -> None:
    """Write every change, or roll back. Staging comes first, so a full disk changes no file."""
    staged: list[Path | None] = []
    done: list[Change] = []
    try:
        for change in changes:
            staged.append(_stage(change))
        for change, temp in zip(changes, staged, strict=True):
            _swap(change, temp)
            done.append(change)
    except BaseException:
        for change in reversed(done):
            back = change.reversed()
            with suppress(OSError, ChangedSincePlanned):
                staged.append(_stage(back))
                _swap(back, staged[-1])
        raise
    finally:
        for temp in filter(None, staged[len(done) :]):
            temp.unlink(missing_ok=True)
        for folder in {os.path.dirname(change.real) for change in done}:
            sync_folder(Path(folder))


def _stage(change: Change) -> Path | None:
    if change.after is None or change.is_link or change.moved_from:
        return None
    config = change.config
    if config and config.gets_secret and change.before is not None:
        change.real.chmod(change.real.stat().st_mode & 0o700)  # the staged file copies this mode
    if change.mode == 0o600:
        make_private_dir(change.real.parent)
    private = config is not None and (config.private or config.gets_secret)
    temp = stage(change.real, change.after, mode=0o600 if private else 0o666)
    _set_executable(temp, change)  # before the rename, so that text and mode change together
    if change.mode is not None:
        temp.chmod(change.mode)
    return temp


def _set_executable(path: Path, change: Change) -> None:
    if change.is_executable != change.was_executable:
        mode = stat.S_IMODE(path.stat().st_mode) & ~0o111
        if change.is_executable:  # for whoever may read it
            mode |= (mode & 0o444) >> 2
        path.chmod(mode)


def _swap(change: Change, temp: Path | None) -> None:
    if _has_changed(change):
        raise ChangedSincePlanned(change.path)
    if change.moved_from:
        os.makedirs(os.path.dirname(change.real), exist_ok=True)
        replace_file(change.moved_from, change.real)
    elif change.is_link and change.after is not None:
        write_link(change.real, os.fsdecode(change.after))
    elif temp is None:
        delete_file(change.real)
    elif change.before is not None and change.real.stat().st_nlink > 1:
        _write_in_place(change, temp)  # a rename would break its hard links
    else:
        try:
            replace_file(temp, change.real)
        except OSError as error:
            if error.errno != errno.EBUSY:  # a single file mounted into a container
                error.filename = str(change.path)
                raise
            _write_in_place(change, temp)


def _has_changed(change: Change) -> bool:
    if not (change.is_link or change.moved_from):
        return read_if_present(change.real) != change.before
    if change.before is None:
        return os.path.lexists(change.real)
    return read_link(change.real) != change.before


def _write_in_place(change: Change, temp: Path) -> None:
    before, after = change.before or b"", change.after or b""
    temp.unlink()  # which frees the room that the new text needs
    with open(change.real, "r+b") as file:
        # Padded, so that a crash before the truncation leaves spaces and not the old text's end.
        file.write(after.ljust(len(before)))
        file.truncate(len(after))
        os.fsync(file.fileno())
    _set_executable(change.real, change)
