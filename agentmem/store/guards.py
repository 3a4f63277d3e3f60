"""Which guards a change to some files runs into."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import AgentmemError
from agentmem.store.dates import deadline
from agentmem.store.folders import Folder, Stamp, read_memory_file, scan
from agentmem.store.globs import covers, fixed_part, is_glob
from agentmem.store.index import Index, signature
from agentmem.store.memory import Memory
from agentmem.store.project import project_at
from agentmem.store.store import Store
from agentmem.store.values import split_anchor

# How much of a folder that is being moved or deleted is searched for guarded files.
_MOST_FILES_BELOW = 5000


class Breach(NamedTuple):
    guard: Memory
    # From the project's root; for the guard's own file, as it was given.
    path: str
    own_file: bool = False

    @property
    def blocks(self) -> bool:
        return self.own_file or self.guard.guard == "block"


def is_in_force(memory: Memory) -> bool:
    """Being superseded does not lift a guard, or any new file could do so."""
    return bool(memory.guard) and not (memory.expires and deadline(memory.expires) <= time.time())


def mentions_guard(data: bytes) -> bool:
    return b"guard" in data.lower().replace(b"\0", b"")  # UTF-16 has a NUL beside each letter


def active_guards(store: Store) -> list[Memory]:
    """Never waits for the index or builds it. What it lacks is read from the files."""
    guards = []
    for place, folder in enumerate(store.folders):
        if stamps := scan(folder.path):
            known, unknown = _from_cache(store, place, stamps)
            guards += [*known, *_from_files(folder, unknown)]
    return sorted(filter(is_in_force, guards), key=lambda guard: guard.id)


def breaches(store: Store, paths: Iterable[str]) -> list[Breach]:
    """The guards on these absolute paths, in whichever project or worktree each one lies."""
    checker = _Checker(store)
    found: dict[tuple[str, bool], Breach] = {}
    for path in dict.fromkeys(spelling for each in paths for spelling in _spellings(each)):
        for breach in checker.check(path):
            found.setdefault((breach.guard.id, breach.blocks), breach)
    return sorted(found.values(), key=lambda breach: not breach.blocks)


def guarded_path(guard: Memory, paths: Iterable[str], *, fold_case: bool = False) -> str | None:
    """The first of these project-relative paths that the guard covers."""
    fold = str.lower if fold_case else str
    entries = [(fold(e), fold(fixed_part(split_anchor(e)[0]))) for e in guard.files]
    for path in paths:
        folded = fold(path)
        if any(folded.startswith(fixed) and covers(entry, folded) for entry, fixed in entries):
            return path
    return None


class _Checker:
    def __init__(self, session: Store) -> None:
        self._session = session
        self._guards = {session.project.root: active_guards(session)}
        self._owners: dict[Path, list[tuple[Path, list[Memory]]]] = {}

    def check(self, path: Path) -> Iterator[Breach]:
        below = list(islice(_files_below(path), _MOST_FILES_BELOW))
        identity = _identity(path)
        fold_case = self._session.host.system != "linux"
        for root, guards in self._projects(path if path.is_dir() else path.parent):
            inside = [
                p.relative_to(root).as_posix() for p in (path, *below) if p.is_relative_to(root)
            ]
            for guard in guards:
                if hit := guarded_path(guard, inside, fold_case=fold_case) or _reached(
                    root, guard, path, identity, bool(below)
                ):
                    yield Breach(guard, hit)
                if identity == _identity(guard.path) or (below and _lies_in(guard.path, path)):
                    yield Breach(guard, self._session.host.display(guard.path), own_file=True)

    def _projects(self, folder: Path) -> list[tuple[Path, list[Memory]]]:
        """The roots to measure a path from, each with the guards that apply there."""
        if folder not in self._owners:
            session = self._session
            own = self._guards[session.project.root]
            self._owners[folder] = [(session.project.root, own)]
            project = project_at(session.host, folder)
            if project.recognised and project.root != session.project.root:
                if project.root not in self._guards:
                    theirs = active_guards(Store(session.host, project=project))
                    same = project.id == session.project.id  # another worktree or clone
                    self._guards[project.root] = [*theirs, *(own if same else ())]
                self._owners[folder].append((project.root, self._guards[project.root]))
        return self._owners[folder]


def _reached(
    root: Path, guard: Memory, path: Path, identity: object, is_folder: bool
) -> str | None:
    """A guarded name that `path` reaches another way: by a link, or as a folder above it."""
    for entry in guard.files:
        name = split_anchor(entry)[0]
        fixed = fixed_part(name)
        named = os.path.join(root, fixed)
        if not is_glob(name) and identity == _identity(named):
            return name
        if is_folder and not is_glob(name) and os.path.lexists(named) and _lies_in(named, path):
            return name
        if fixed and os.path.islink(named) and path.is_relative_to(os.path.realpath(named)):
            through = f"{fixed}/{path.relative_to(os.path.realpath(named)).as_posix()}"
            if covers(entry, through):
                return through
    return None


def _spellings(path: str) -> tuple[Path, Path, Path]:
    """As written, with its folder's symlinks resolved, and with its own resolved too."""
    folder, name = os.path.split(path.rstrip("/\\") or path)
    in_real_folder = os.path.normpath(os.path.join(os.path.realpath(folder), name))
    return Path(os.path.normpath(path)), Path(in_real_folder), Path(os.path.realpath(path))


def _identity(path: Path | str) -> object:
    """Equal for two names of one file. A missing file is equal to nothing."""
    try:
        info = os.stat(path)
    except (OSError, ValueError):
        return object()
    return (info.st_dev, info.st_ino) if info.st_ino else object()


def _lies_in(path: str, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder)


def _files_below(path: Path) -> Iterator[Path]:
    if not os.path.islink(path):
        for folder, children, names in os.walk(path):
            children[:] = [child for child in children if child != ".git"]
            yield from (Path(folder, name) for name in names)


def _from_cache(store: Store, place: int, stamps: list[Stamp]) -> tuple[list[Memory], list[Stamp]]:
    """The guards that the cache is sure of, and the files that it is not."""
    if os.path.isfile(store.cache_path):
        with suppress(OSError, sqlite3.Error):
            index = Index(store.cache_path, store.folders, wait=0)
            with closing(index.db):
                index.db.execute("BEGIN")  # one view of it, for all three questions
                guards = index.select(
                    "INDEXED BY by_guard WHERE guard IS NOT NULL AND folder = ?", (place,)
                ).values()
                if index.known_signature(place) == signature(stamps):
                    return list(guards), []
                known = index.known_stamps(place)
                current = {stamp[0] for stamp in known.intersection(stamps)}
                sure = [guard for guard in guards if os.path.basename(guard.path) in current]
                return sure, [stamp for stamp in stamps if stamp not in known]
    return [], stamps


def _from_files(folder: Folder, stamps: list[Stamp]) -> Iterator[Memory]:
    for name, *_ in stamps:
        path = os.path.join(folder.path, name)
        with suppress(OSError, AgentmemError):
            if mentions_guard(data := read_memory_file(path)):
                from agentmem.store.parse import parse_memory

                yield parse_memory(data, path, folder.scope).memory
