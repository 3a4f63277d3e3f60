"""Find the guards that a change to some files would violate."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from agentmem.base.files import is_inside
from agentmem.base.text import one_line
from agentmem.store.globs import covers, fixed_part, is_glob
from agentmem.store.guards.lookup import GuardLookup, path_variants
from agentmem.store.memory import Memory
from agentmem.store.store import Store
from agentmem.store.values import split_anchor

# How much of a folder that is being moved or deleted is searched for guarded files.
_MAX_FILES_BELOW = 5000


class GuardViolation(NamedTuple):
    """Something that a guard stops, or a change to the guard's own file."""

    guard: Memory
    # From the project's root; for the guard's own file, as it was given. Empty for a command.
    path: str
    own_file: bool = False
    kind: Literal["edit", "command", "text", "read"] = "edit"
    # The item of the guard's `commands` or `text` that matched.
    pattern: str = ""
    # Where a commit adds the text.
    line: int | None = None

    @property
    def blocks(self) -> bool:
        return self.own_file or self.guard.guard == "block"

    @property
    def reason(self) -> str:
        """Why it is stopped, in the guard's words."""
        guard = self.guard
        if self.own_file:
            return f"This change removes or weakens the guard {guard.id}."
        text = guard.content if guard.title in guard.content else f"{guard.title}: {guard.content}"
        return f"{one_line(text, 300)} ({guard.id})"

    def to_json(self) -> dict[str, object]:
        return {
            "path": self.path,
            "guard": "block" if self.blocks else "warn",
            "id": self.guard.id,
            "title": self.guard.title,
            "reason": self.reason,
            "kind": self.kind,
            "pattern": self.pattern or None,
            "line": self.line,
        }

    @property
    def summary(self) -> str:
        """What is stopped, as a clause."""
        path, pattern = one_line(self.path, 200), one_line(self.pattern, 200)
        if self.own_file:
            return f"{path} is a guard, which only the person may change"
        return {
            "edit": f"{path} is guarded",
            "command": f"the command `{pattern}` is guarded",
            "text": f"adding the text `{pattern}` to {path} is guarded",
            "read": f"reading {path} is guarded",
        }[self.kind]


def violations(store: Store, paths: Iterable[str]) -> list[GuardViolation]:
    """Return the violations for these absolute paths, in whichever project each one lies."""
    return edit_violations(GuardLookup(store), paths)


def edit_violations(lookup: GuardLookup, paths: Iterable[str]) -> list[GuardViolation]:
    """Like `violations`, with guards that may have been read already."""
    checker = _Checker(lookup)
    found: dict[tuple[str, bool], GuardViolation] = {}
    for path in dict.fromkeys(variant for each in paths for variant in path_variants(each)):
        for violation in checker.check(path):
            found.setdefault((violation.guard.path, violation.blocks), violation)
    return sorted(found.values(), key=lambda violation: not violation.blocks)


def guarded_path(guard: Memory, paths: Iterable[str], *, fold_case: bool = False) -> str | None:
    """Return the first of these project-relative paths that the guard's `files` cover."""
    return first_covered(guard.files, paths, fold_case=fold_case) if guard.files else None


def first_covered(
    entries: Iterable[str], paths: Iterable[str], *, fold_case: bool = False
) -> str | None:
    """Return the first of these project-relative paths that one of the entries covers."""
    fold = str.lower if fold_case else str
    prefixed = [(fold(e), fold(fixed_part(split_anchor(e)[0]))) for e in entries]
    for path in paths:
        folded = fold(path)
        if any(folded.startswith(fixed) and covers(entry, folded) for entry, fixed in prefixed):
            return path
    return None


class _Checker:
    def __init__(self, lookup: GuardLookup) -> None:
        self._lookup = lookup
        self._host = lookup.host

    def check(self, path: Path) -> Iterator[GuardViolation]:
        below = list(islice(files_below(path), _MAX_FILES_BELOW))
        identity = _file_identity(path)
        # Every variant of a path is checked, so a guard's own file comes by under its real name.
        may_be_a_guard = path.suffix.lower() == ".md" or _has_hard_link(path)
        for root, guards in self._lookup.projects(path if os.path.isdir(path) else path.parent):
            own, within = _relative([path], root), _relative(below, root)
            for guard in guards if may_be_a_guard or below else (g for g in guards if g.files):
                hit = self._covered(guard, own) or self._covered_within(guard, within, path)
                if hit := hit or _indirect_match(root, guard, path, identity, bool(below)):
                    yield GuardViolation(guard, hit)
                if (may_be_a_guard and identity == _file_identity(guard.path)) or (
                    below and is_inside(guard.path, path)
                ):
                    yield GuardViolation(guard, self._host.display(guard.path), own_file=True)

    def _covered(self, guard: Memory, paths: list[str]) -> str | None:
        return guarded_path(guard, paths, fold_case=self._host.system != "linux")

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
                self._host,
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


def _has_hard_link(path: Path) -> bool:
    return os.path.isfile(path) and os.stat(path).st_nlink > 1


def _file_identity(path: Path | str) -> object:
    """Return a value that is equal for two names of one file, and unique for a missing one."""
    try:
        info = os.stat(path)
    except (OSError, ValueError):
        return object()
    return (info.st_dev, info.st_ino) if info.st_ino else object()


def files_below(path: Path) -> Iterator[Path]:
    """Yield the files in a folder and its subfolders, without following links."""
    if not os.path.islink(path):
        for folder, children, names in os.walk(path):
            children[:] = [child for child in children if child != ".git"]
            yield from (Path(folder, name) for name in names)
