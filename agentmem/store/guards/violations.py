"""Find the guards that a change to some files would violate."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from agentmem.base.files import is_inside
from agentmem.project.identity import project_at
from agentmem.store.globs import covers, fixed_part, is_glob
from agentmem.store.guards.active import active_guards
from agentmem.store.memory import Memory
from agentmem.store.store import Store
from agentmem.store.values import split_anchor

# How much of a folder that is being moved or deleted is searched for guarded files.
_MAX_FILES_BELOW = 5000


class GuardViolation(NamedTuple):
    """A change to a guarded path, or to the guard's own file."""

    guard: Memory
    # From the project's root; for the guard's own file, as it was given.
    path: str
    own_file: bool = False

    @property
    def blocks(self) -> bool:
        return self.own_file or self.guard.guard == "block"


def violations(store: Store, paths: Iterable[str]) -> list[GuardViolation]:
    """Return the violations for these absolute paths, in whichever project each one lies."""
    checker = _Checker(store)
    found: dict[tuple[str, bool], GuardViolation] = {}
    for path in dict.fromkeys(variant for each in paths for variant in _path_variants(each)):
        for violation in checker.check(path):
            found.setdefault((violation.guard.id, violation.blocks), violation)
    return sorted(found.values(), key=lambda violation: not violation.blocks)


def guarded_path(guard: Memory, paths: Iterable[str], *, fold_case: bool = False) -> str | None:
    """Return the first of these project-relative paths that the guard covers."""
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

    def check(self, path: Path) -> Iterator[GuardViolation]:
        below = list(islice(_files_below(path), _MAX_FILES_BELOW))
        identity = _file_identity(path)
        for root, guards in self._projects(path if os.path.isdir(path) else path.parent):
            own, within = _relative([path], root), _relative(below, root)
            for guard in guards:
                hit = self._covered(guard, own) or self._covered_within(guard, within, path)
                if hit := hit or _indirect_match(root, guard, path, identity, bool(below)):
                    yield GuardViolation(guard, hit)
                if identity == _file_identity(guard.path) or (
                    below and is_inside(guard.path, path)
                ):
                    yield GuardViolation(
                        guard, self._session.host.display(guard.path), own_file=True
                    )

    def _covered(self, guard: Memory, paths: list[str]) -> str | None:
        return guarded_path(guard, paths, fold_case=self._session.host.system != "linux")

    def _covered_within(self, guard: Memory, paths: list[str], folder: Path) -> str | None:
        """Return a guarded path among the files below `folder`.

        In a folder that git ignores, such as node_modules, patterns like `*.lock` do not count;
        only entries that name a folder do.
        """
        if not (paths and (hit := self._covered(guard, paths))):
            return None
        from agentmem.project.git import GitError, git

        try:
            git(
                self._session.host,
                folder.parent,
                "check-ignore",
                "-q",
                "--",
                folder.name,
                timeout=2,
            )
        except GitError:  # it is not ignored
            return hit
        return self._covered(guard._replace(files=tuple(filter(fixed_part, guard.files))), paths)

    def _projects(self, folder: Path) -> list[tuple[Path, list[Memory]]]:
        """Return the project roots that apply to `folder`, each with its guards."""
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


def _indirect_match(
    root: Path, guard: Memory, path: Path, identity: object, is_folder: bool
) -> str | None:
    """Return a guarded name that `path` reaches through a link, or as a folder above it."""
    for entry in guard.files:
        name = split_anchor(entry)[0]
        fixed = fixed_part(name)
        named = os.path.join(root, fixed)
        if not is_glob(name) and identity == _file_identity(named):
            return name
        if is_folder and not is_glob(name) and os.path.lexists(named) and is_inside(named, path):
            return name
        if fixed and os.path.islink(named) and path.is_relative_to(os.path.realpath(named)):
            through = f"{fixed}/{path.relative_to(os.path.realpath(named)).as_posix()}"
            if covers(entry, through):
                return through
    return None


def _relative(paths: list[Path], root: Path) -> list[str]:
    return [path.relative_to(root).as_posix() for path in paths if path.is_relative_to(root)]


def _path_variants(path: str) -> tuple[Path, Path, Path]:
    """Return the path as written, with its folder's symlinks resolved, and fully resolved."""
    folder, name = os.path.split(path.rstrip("/\\") or path)
    in_real_folder = os.path.normpath(os.path.join(os.path.realpath(folder), name))
    return Path(os.path.normpath(path)), Path(in_real_folder), Path(os.path.realpath(path))


def _file_identity(path: Path | str) -> object:
    """Return a value that is equal for two names of one file, and unique for a missing one."""
    try:
        info = os.stat(path)
    except (OSError, ValueError):
        return object()
    return (info.st_dev, info.st_ino) if info.st_ino else object()


def _files_below(path: Path) -> Iterator[Path]:
    if not os.path.islink(path):
        for folder, children, names in os.walk(path):
            children[:] = [child for child in children if child != ".git"]
            yield from (Path(folder, name) for name in names)
