"""Find a project's files, and tell from `stat` which of them may have changed."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from agentmem.base.host import Host
from agentmem.base.settings import CODE_EXCLUDE, CODE_MAX_FILE_BYTES, Settings
from agentmem.base.stamps import stamp_of
from agentmem.base.text import printable
from agentmem.codeindex.index.ignore import (
    IGNORE_FILES,
    Chain,
    Rules,
    inner_rules,
    is_ignored,
    outer_rules,
    read_rules,
)

# The stamp of a file so new that another edit could leave its size and times as they are.
TOO_RECENT = 0
_ALWAYS_SKIPPED = frozenset({".git", ".hg", ".svn", ".jj", ".agentmem"})
_BINARY = tuple(
    """.png .jpg .jpeg .gif .webp .ico .pdf .zip .gz .jar .class .pyc .o .a .so .dll .exe .wasm
    .woff .woff2 .ttf .mp3 .mp4""".split()
)
# POSIX changes a folder's times when its entries change. Windows' FAT drives do not.
_FOLDERS_HAVE_TIMES = os.name != "nt"
# Some mounts never update a folder's times, so every folder is listed again after this long.
_TRUSTED_SECONDS = 60
_JUNCTION = 0xA0000003  # stat.IO_REPARSE_TAG_MOUNT_POINT, which only Windows defines


class _Listing(NamedTuple):
    """One folder's indexable entries, each as its project path and its path on disk."""

    files: list[tuple[str, str]]
    folders: list[tuple[str, str]]
    # The rules from above, and those rules with this folder's own.
    inherited: Chain
    chain: Chain
    # The stamps of the folder and its ignore files when it was listed.
    source_stamps: dict[str, int]


class Scanner:
    """Scans the project before every query, and lists a folder again only if it has changed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[str, _Listing] = {}
        self._excluded = Rules("")
        self._started_ns = 0
        self._trusted_until = 0.0

    def scan(self, host: Host, settings: Settings) -> dict[str, int]:
        """Each file's stamp, by its path in the project. No symlink is followed."""
        excluded = Rules("\n".join(settings.get(CODE_EXCLUDE)))
        if excluded != self._excluded or time.monotonic() > self._trusted_until:
            self._listings, self._trusted_until = {}, time.monotonic() + _TRUSTED_SECONDS
        known = self._listings
        self._listings, self._excluded = {}, excluded
        self._started_ns = time.time_ns()
        limit = settings.get(CODE_MAX_FILE_BYTES)  # a new limit must change every stamp
        stamps: dict[str, int] = {}
        pending = [("", str(self._root), outer_rules(host, self._root))]
        while pending:
            prefix, folder, inherited = pending.pop()
            if prefix and os.path.lexists(f"{folder}/.git"):
                inherited = (*inherited, *inner_rules(host, Path(folder), prefix))
            listing = known.get(prefix)
            if not (listing and listing.inherited == inherited and self._is_current(listing)):
                listing = self._list(prefix, folder, inherited)
            self._listings[prefix] = listing
            for path, disk_path in listing.files:
                if (stamp := self._stamp(disk_path, limit)) is not None:
                    stamps[path] = stamp
            for path, disk_path in listing.folders:
                pending.append((path, disk_path, listing.chain))
        return stamps

    def _stamp(self, disk_path: str, salt: int = 0) -> int | None:
        """Hash a file's stamp. None if it does not exist."""
        stamp = stamp_of(disk_path, follow_links=False)
        if stamp is None:
            return None
        # A file that changed during this scan is unsettled too.
        if stamp.ctime_ns >= self._started_ns or not stamp.is_settled(self._started_ns):
            return TOO_RECENT
        return hash((stamp, salt))

    def _is_current(self, listing: _Listing) -> bool:
        for disk_path, stamp in listing.source_stamps.items():
            if stamp == TOO_RECENT or stamp != self._stamp(disk_path):
                return False
        return _FOLDERS_HAVE_TIMES

    def _list(self, prefix: str, folder: str, inherited: Chain) -> _Listing:
        source_stamps = {folder: self._stamp(folder) or TOO_RECENT}
        try:
            with os.scandir(folder) as found:
                entries = {entry.name: entry for entry in found}
            files = [e for e in entries.values() if e.is_file(follow_symlinks=False)]
            folders = [e for e in entries.values() if _is_folder(e)]
        except OSError:  # unreadable, or just deleted
            return _Listing([], [], inherited, inherited, {folder: TOO_RECENT})
        chain = inherited
        for disk_path in (entries[name].path for name in IGNORE_FILES if name in entries):
            source_stamps[disk_path] = self._stamp(disk_path) or TOO_RECENT
            chain = (Rules(read_rules(disk_path), len(prefix)), *chain)

        def wanted(candidates: list[os.DirEntry[str]], suffix: str) -> list[tuple[str, str]]:
            places = (
                (f"{prefix}{e.name}{suffix}", e.path) for e in candidates if _may_be_source(e.name)
            )
            return [each for each in places if not is_ignored((self._excluded, *chain), each[0])]

        return _Listing(wanted(files, ""), wanted(folders, "/"), inherited, chain, source_stamps)


def _may_be_source(name: str) -> bool:
    can_be_shown = printable(name).replace("\n", "") == name
    return can_be_shown and name not in _ALWAYS_SKIPPED and not name.lower().endswith(_BINARY)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    if not entry.is_dir(follow_symlinks=False):
        return False
    if os.name != "nt":
        return True
    return getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) != _JUNCTION
