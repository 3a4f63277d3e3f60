"""Size-limited reads, atomic writes, and private folders and logs."""

import errno
import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agentmem.base.errors import Invalid
from agentmem.base.limits import CONFIG_FILE, Limit

TEMP_SUFFIX = ".agentmem-tmp"
# Windows' errors for a file that is open elsewhere: access denied, sharing and lock violations.
_IN_USE = (5, 32, 33)
_RETRY_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6)


def read_limited(path: Path | str, limit: Limit) -> bytes:
    """Read a regular file. Anything else is refused, since opening a pipe would hang."""
    info = os.stat(path)
    if not stat.S_ISREG(info.st_mode):
        raise Invalid(f"{path} is not a regular file", "Name a file instead.")
    limit.check(info.st_size, str(path))
    with open(path, "rb") as file:
        return file.read()


def read_if_present(path: Path) -> bytes | None:
    """Read a config or state file. Return None if there is none."""
    try:
        return read_limited(path, CONFIG_FILE)
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_atomically(path: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Replace `path` by one rename. An existing file keeps its mode and owner.

    A symlink at `path` is replaced, not followed: resolve it first to write through it.
    """
    temp = stage(path, data, mode=mode)
    try:
        replace_file(temp, path)
    except BaseException:
        temp.unlink(missing_ok=True)
        raise
    sync_folder(path.parent)


def replace_file(source: Path | str, path: Path | str) -> None:
    """Rename `source` over `path`, waiting briefly if another program has either open."""
    _retry_while_in_use(lambda: os.replace(source, path), path)


def delete_file(path: Path | str) -> None:
    """Delete a file, waiting briefly if another program has it open."""
    _retry_while_in_use(lambda: os.unlink(path), path)


def delete_folder(folder: Path) -> None:
    """Delete a folder with all that it holds, if it is there."""
    import shutil  # slow to import, and no hook needs it  # noqa: PLC0415

    def retry_writable(action: Callable[[str], object], path: str, _: object) -> None:
        os.chmod(path, stat.S_IWRITE)  # Windows will not delete git's read-only objects
        action(path)

    if folder.exists():
        shutil.rmtree(folder, onerror=retry_writable)


def _retry_while_in_use(change: Callable[[], None], path: Path | str) -> None:
    """On Windows an open file cannot be replaced, and virus scanners open every new one."""
    for seconds in (*_RETRY_SECONDS, 0):
        try:
            return change()
        except OSError as error:
            read_only = os.path.exists(path) and not os.access(path, os.W_OK)
            if read_only or getattr(error, "winerror", None) not in _IN_USE:
                error.filename = str(path)  # a temporary name means nothing to the person
                raise
        time.sleep(seconds)
    raise OSError(errno.ETXTBSY, "another program has it open", str(path))


def stage(path: Path, data: bytes, *, mode: int = 0o666, sync: bool = True) -> Path:
    """Write `data` to a temporary file beside `path`, and return it for renaming."""
    temp = _temp_beside(path)
    try:
        with open(temp, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            _copy_owner_and_mode(path, temp)
            file.write(data)
            file.flush()
            if sync:
                os.fsync(file.fileno())
    except BaseException as error:
        with suppress(OSError):
            temp.unlink()
        if isinstance(error, OSError):
            error.filename = str(path)  # the temporary name means nothing to the person
        raise
    return temp


def write_link(path: Path, target: str) -> None:
    """Make `path` a link to `target`. A link that is there is replaced by one rename."""
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    new = _temp_beside(path) if os.path.lexists(path) else path
    try:
        new.symlink_to(target, target_is_directory=os.path.isdir(os.path.join(folder, target)))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    if new != path:
        replace_file(new, path)


def _temp_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{os.urandom(6).hex()}{TEMP_SUFFIX}")


def remove_temp_files(folder: Path) -> None:
    """Remove what a killed writer had staged. Hold the lock that the folder's writers take."""
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.endswith(TEMP_SUFFIX):
                os.unlink(folder / name)


def sync_folder(folder: Path) -> None:
    """Make a rename durable. Windows and some network drives cannot, and need not."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def make_private_dir(folder: Path) -> Path:
    """Create a folder, and any missing above it, that only this user can enter."""
    if not folder.is_dir():
        if folder.parent != folder:
            make_private_dir(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def append_privately(path: Path, text: str) -> int:
    """Append to a private file, in one write since others append too. Return its new size."""
    make_private_dir(path.parent)
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text.encode("utf-8", "replace"))
        return file.tell()


def append_to_log(path: Path, line: str, *, keep_bytes: int = 64 * 1024) -> None:
    """Add a line to a private log, dropping its older half when it outgrows `keep_bytes`."""
    if append_privately(path, f"{line}\n") > keep_bytes:
        newer = path.read_bytes()[-keep_bytes // 2 :]
        write_atomically(path, newer.partition(b"\n")[2])


def is_inside(path: Path | str, folder: Path | str) -> bool:
    """Whether `path` is still in `folder` once every symlink and `..` is resolved."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _copy_owner_and_mode(source: Path, target: Path) -> None:
    try:
        info = source.lstat()
    except FileNotFoundError:
        return
    if not stat.S_ISREG(info.st_mode):
        return
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(target, info.st_uid, info.st_gid)
    os.chmod(target, stat.S_IMODE(info.st_mode))
