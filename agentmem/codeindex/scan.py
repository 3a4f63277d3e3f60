"""Finding a project's files, and telling from `stat` which of them may have changed."""

import os
import time
from pathlib import Path

from agentmem.base.host import Host
from agentmem.base.settings import CODE_EXCLUDE, CODE_MAX_FILE_BYTES, Settings
from agentmem.base.text import printable
from agentmem.codeindex.ignore import (
    IGNORE_FILES,
    Chain,
    Rules,
    is_ignored,
    outer_rules,
    read_rules,
)

# The stamp of a file so new that another edit could leave its size and times as they are.
UNSETTLED = 0
_SETTLES_NS = 2_000_000_000  # the coarsest file times, FAT's
_NEVER = frozenset({".git", ".hg", ".svn", ".jj", ".agentmem"})
_BINARY = tuple(
    """.png .jpg .jpeg .gif .webp .ico .pdf .zip .gz .jar .class .pyc .o .a .so .dll .exe .wasm
    .woff .woff2 .ttf .mp3 .mp4""".split()
)
_JUNCTION = 0xA0000003  # stat.IO_REPARSE_TAG_MOUNT_POINT, which only Windows defines


class Scanner:
    """Runs before every answer, so it remembers what the ignore rules said of each name."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._wanted: dict[str, tuple[Chain, dict[str, bool]]] = {}

    def scan(self, host: Host, settings: Settings) -> dict[str, int]:
        """Each file's stamp, by its path in the project. No symlink is followed."""
        excluded = Rules("\n".join(settings.get(CODE_EXCLUDE)))
        limit = settings.get(CODE_MAX_FILE_BYTES)
        settled = time.time_ns() - _SETTLES_NS
        stamps: dict[str, int] = {}
        folders = [("", str(self._root), outer_rules(host, self._root))]
        while folders:
            prefix, folder, chain = folders.pop()
            entries = _entries(folder)
            for name in IGNORE_FILES:
                if name in entries:
                    chain = (Rules(read_rules(entries[name].path), len(prefix)), *chain)
            wanted = self._verdicts(prefix, (excluded, *chain))
            for name, entry in entries.items():
                try:
                    if entry.is_file(follow_symlinks=False):
                        if wanted[name]:
                            info = entry.stat(follow_symlinks=False)
                            times = (info.st_mtime_ns, info.st_ctime_ns)
                            stamp = hash((times, info.st_size, info.st_ino, limit))
                            stamps[prefix + name] = stamp if max(times) < settled else UNSETTLED
                    elif _is_folder(entry) and wanted[f"{name}/"]:
                        folders.append((f"{prefix}{name}/", entry.path, chain))
                except OSError:  # deleted since it was listed
                    continue
        return stamps

    def _verdicts(self, prefix: str, chain: Chain) -> dict[str, bool]:
        known = self._wanted.get(prefix)
        if known is None or known[0] != chain:
            known = self._wanted[prefix] = (chain, _Verdicts(prefix, chain))
        return known[1]


class _Verdicts(dict[str, bool]):
    """Whether each name in one folder belongs in the index."""

    def __init__(self, prefix: str, chain: Chain) -> None:
        self._prefix = prefix
        self._chain = chain

    def __missing__(self, name: str) -> bool:
        self[name] = wanted = not (
            name.rstrip("/") in _NEVER
            or name.lower().endswith(_BINARY)
            or printable(name).replace("\n", "") != name  # it could not be shown as it is
            or is_ignored(self._chain, self._prefix + name)
        )
        return wanted


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return {entry.name: entry for entry in listing}
    except OSError:
        return {}


def _is_folder(entry: os.DirEntry[str]) -> bool:
    if not entry.is_dir(follow_symlinks=False):
        return False
    if os.name != "nt":
        return True
    return getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) != _JUNCTION
