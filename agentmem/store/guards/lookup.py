"""Find the guards that apply to a path, in whichever project it lies."""

import os
from collections.abc import Iterator
from pathlib import Path

from agentmem.project.identity import project_at
from agentmem.store.guards.active import active_guards
from agentmem.store.memory import Memory
from agentmem.store.store import Store


class GuardLookup:
    """Reads each project's guards at most once. An instance serves one tool call."""

    def __init__(self, store: Store) -> None:
        self.host = store.host
        self._session = store
        self._guards: dict[Path, list[Memory]] = {}
        self._owners: dict[Path, list[tuple[Path, list[Memory]]]] = {}

    @property
    def own(self) -> list[Memory]:
        """The guards of the session's project."""
        root = self._session.project.root
        if root not in self._guards:
            self._guards[root] = active_guards(self._session)
        return self._guards[root]

    def projects(self, folder: Path) -> list[tuple[Path, list[Memory]]]:
        """Return the project roots that apply to `folder`, each with its guards."""
        if folder not in self._owners:
            session = self._session.project
            self._owners[folder] = [(session.root, self.own)]
            project = session if folder == session.root else project_at(self.host, folder)
            if project.recognised and project.root != session.root:
                if project.root not in self._guards:
                    theirs = active_guards(Store(self.host, project=project))
                    same = project.id == session.id  # another worktree or clone
                    self._guards[project.root] = [*theirs, *(self.own if same else ())]
                self._owners[folder].append((project.root, self._guards[project.root]))
        return self._owners[folder]

    def names(self, path: str) -> Iterator[tuple[str, list[Memory]]]:
        """Yield each name of an absolute path from a project's root, with that project's guards."""
        for variant in dict.fromkeys(path_variants(path)):
            for root, guards in self.projects(variant.parent):
                if variant.is_relative_to(root):
                    yield variant.relative_to(root).as_posix(), guards


def path_variants(path: str) -> tuple[Path, Path, Path]:
    """Return the path as written, with its folder's symlinks resolved, and fully resolved."""
    folder, name = os.path.split(path.rstrip("/\\") or path)
    in_real_folder = os.path.normpath(os.path.join(os.path.realpath(folder), name))
    return Path(os.path.normpath(path)), Path(in_real_folder), Path(os.path.realpath(path))
