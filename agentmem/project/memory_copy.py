"""Copy the private memories of one id to another, with the trash, as they were at a given time.

A later copy between the same two ids is a merge, whose base is in `lineage.py`.
"""

import os
import re
import time
from collections.abc import Collection, Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from agentmem.base.files import make_private_dir, replace_file, stage
from agentmem.base.host import Host
from agentmem.base.text import short_hash
from agentmem.project import lineage
from agentmem.project.lineage import fingerprint

# These follow `store/write/trash.py` and `store/format/writer.py`.
_TRASH = ".trash"
_TRASHED_NAME = r"(\d+)\.(\w+)\.\w+\.(.+)"
_DAY = rb"(?m)^(?:date|updated): ['\"]?(\d{4}-\d\d-\d\d)"


class _Trashed(NamedTuple):
    when: float
    scope: str
    name: str  # of the memory's file
    path: Path

    def fingerprint(self) -> str:
        return fingerprint(self.name, self.path.read_bytes(), trashed=True)


def copy_memories(
    host: Host,
    source_id: str,
    target_id: str,
    as_of: float = 0,
    only: Collection[str] | None = None,
) -> bool:
    """Copy the source's memories as they were at the time `as_of`, or now if that is 0.

    `only` limits this to some file names. What the target has deleted or changed is not brought
    back, and a replaced text goes to its trash. So it is safe to run again, and carries on
    after an interruption. Return whether a memory has changed.
    """
    source, target = host.store_dir / source_id, host.store_dir / target_id
    make_private_dir(target)
    shared = lineage.shared(host, source_id, target_id)
    trash = [each for each in _trash(source) if only is None or each.name in only]
    versions = _versions(source, trash, as_of)
    versions = {name: path for name, path in versions.items() if only is None or name in only}
    trash = [each for each in trash if not _is_after(each.when, as_of)]
    changes = _changes(source, target, versions, trash, shared)
    prints = [fingerprint(name, path.read_bytes()) for name, path in versions.items()]
    for each in trash:
        if not (target / _TRASH / each.path.name).exists():
            _copy_file(each.path, target / _TRASH / each.path.name)
    for name, path in changes.items():
        _apply(path, target / name, shared)
    lineage.record(host, source_id, target_id, [*prints, *(each.fingerprint() for each in trash)])
    return bool(changes)


def uncopied(host: Host, source_id: str, target_id: str) -> list[str]:
    """Return the names of the files that `copy_memories` would bring over or delete now."""
    source, target = host.store_dir / source_id, host.store_dir / target_id
    versions = {path.name: path for path in _files(source)}
    shared = lineage.shared(host, source_id, target_id)
    return sorted(_changes(source, target, versions, _trash(source), shared))


def _changes(
    source: Path, target: Path, versions: dict[str, Path], trash: list[_Trashed], shared: set[str]
) -> dict[str, Path | None]:
    """Return, by name, each text that is new to the target, and None for a deletion."""
    changes: dict[str, Path | None] = {}
    for name, path in versions.items():
        data = path.read_bytes()
        is_outdated = path.parent != source and fingerprint(name, data, trashed=True) in shared
        is_new = fingerprint(name, data) not in shared and data != _read(target / name)
        if is_new and not is_outdated:
            changes[name] = path
    # Only the trash tells a deletion from a file that was lost.
    for each in trash:
        is_gone = each.name not in versions and not (source / each.name).exists()
        is_news = is_gone and each.scope == "local" and each.fingerprint() not in shared
        if is_news and _is_unchanged(target / each.name, shared):
            changes[each.name] = None
    return changes


def _apply(new: Path | None, file: Path, shared: set[str]) -> None:
    """Give `file` the new text, or delete it. If both folders have changed it, keep both."""
    if _is_unchanged(file, shared):
        reason = "updated" if new else "deleted"
        _copy_file(file, file.parent / _TRASH / f"{time.time_ns()}.local.{reason}.{file.stem}.md")
    elif new and file.exists():
        file = file.with_stem(f"{file.stem}.conflict-{short_hash(new.read_bytes())}")
    if new:
        _copy_file(new, file)
    else:
        file.unlink(missing_ok=True)


def _is_unchanged(file: Path, shared: set[str]) -> bool:
    data = _read(file)
    return data is not None and fingerprint(file.name, data) in shared


def _read(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _versions(folder: Path, trash: list[_Trashed], as_of: float) -> dict[str, Path]:
    """Return, by a memory's file name, the file that has its text of that time."""
    day = date.fromtimestamp(as_of or time.time()).isoformat()
    versions = {}
    for path in _files(folder):
        # A sync or a restored disk also gives a file a new time, but leaves its dates alone.
        if not _is_after(path.stat().st_mtime, as_of) or _updated(path) < day:
            versions[path.name] = path
    for each in trash:
        if each.scope == "local" and _is_after(each.when, as_of) and _updated(each.path) <= day:
            versions.setdefault(each.name, each.path)
    return versions


def _is_after(when: float, as_of: float) -> bool:
    # A time that is yet to come is from before the clock was set back.
    return 0 < as_of < when <= time.time()


def _updated(path: Path) -> str:
    """Return the day on which a memory says that it last changed, or ""."""
    days: list[bytes] = re.findall(_DAY, path.read_bytes())
    return max(days, default=b"").decode()


def _trash(folder: Path) -> list[_Trashed]:
    """List a folder's trash, oldest first."""
    names = ((re.fullmatch(_TRASHED_NAME, path.name), path) for path in _files(folder / _TRASH))
    return sorted(_Trashed(int(n[1]) / 1e9, n[2], n[3], path) for n, path in names if n)


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.glob("*.[mM][dD]"):
        if path.is_file() and not path.is_symlink():
            yield path


def _copy_file(source: Path, target: Path) -> None:
    """Copy a file whole or not at all, with its time: a hand-written memory has no other date."""
    info = source.stat()
    # Not synced to disk, which would take too long in a hook. The source stays.
    temp = stage(target, source.read_bytes(), mode=0o600, sync=False)
    os.utime(temp, ns=(info.st_atime_ns, info.st_mtime_ns))
    replace_file(temp, target)
