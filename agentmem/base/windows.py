"""What Windows knows about files and Python does not expose. Import it on Windows only."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

assert sys.platform == "win32"

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateFileW.restype = ctypes.c_void_p

_LIST_DIRECTORY, _SHARE_ALL, _OPEN_EXISTING, _ALLOW_FOLDER = 1, 7, 3, 0x02000000
_INVALID_HANDLE = ctypes.c_void_p(-1).value
_READ_ATTRIBUTES = 0x80
_BASIC_INFO, _BOTH_DIRECTORY_INFO, _NO_MORE_FILES = 0, 10, 18
# FILE_ID_BOTH_DIR_INFO: the next record's offset, write time, change time, size and name's length.
_RECORD = struct.Struct("<I20xqqq12xI40x")
_EPOCH = 116_444_736_000_000_000  # 1970, in units of 100 ns since 1601


def list_folder(folder: Path) -> Iterator[tuple[str, int, int, int]]:
    """Yield each entry's name, size, mtime and ctime, with ctime as POSIX means it.

    `os.stat` gives the creation time as ctime, which misses an edit that keeps size and mtime.
    """
    with _opened(folder, _LIST_DIRECTORY) as handle:
        buffer = ctypes.create_string_buffer(64 * 1024)
        read = _kernel32.GetFileInformationByHandleEx
        while read(handle, _BOTH_DIRECTORY_INFO, buffer, len(buffer)):
            yield from _records(buffer.raw)
        if ctypes.get_last_error() != _NO_MORE_FILES:
            raise _last_error(folder)


def change_time_ns(path: Path | str) -> int:
    """Return a file's ctime as POSIX means it. It is negative on FAT."""
    info = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO: four times, then the attributes
    with _opened(path, _READ_ATTRIBUTES) as handle:
        read = _kernel32.GetFileInformationByHandleEx
        if not read(handle, _BASIC_INFO, info, ctypes.sizeof(info)):
            raise _last_error(path)
    return (int(info[3]) - _EPOCH) * 100


@contextmanager
def _opened(path: Path | str, access: int) -> Iterator[ctypes.c_void_p]:
    flags = (access, _SHARE_ALL, None, _OPEN_EXISTING, _ALLOW_FOLDER, None)
    handle = ctypes.c_void_p(_kernel32.CreateFileW(os.fspath(path), *flags))
    if handle.value == _INVALID_HANDLE:
        raise _last_error(path)
    try:
        yield handle
    finally:
        _kernel32.CloseHandle(handle)


def _records(data: bytes) -> Iterator[tuple[str, int, int, int]]:
    at, step = 0, 1
    while step:
        step, written, changed, size, length = _RECORD.unpack_from(data, at)
        start = at + _RECORD.size
        name = data[start : start + length].decode("utf-16-le", "surrogatepass")
        # FAT keeps no change time.
        yield name, size, (written - _EPOCH) * 100, ((changed or written) - _EPOCH) * 100
        at += step


def _last_error(path: Path | str) -> OSError:
    error = ctypes.WinError(ctypes.get_last_error())
    error.filename = str(path)
    return error
