"""Which projects may be synced: those that the person has agreed to, and has not excluded."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from agentmem.base.host import Host
from agentmem.base.settings import SYNC_EXCLUDE
from agentmem.base.text import decode, one_line
from agentmem.project import lineage
from agentmem.project.ids import has_memories, is_id
from agentmem.project.patterns import matches
from agentmem.project.places import recorded_places
from agentmem.store.store import Store
from agentmem.transfer.sync import files
from agentmem.transfer.sync.questions import Question
from agentmem.transfer.sync.screen import Sides

_NAMES = {files.GLOBAL: "the global scope", files.ALIASES: "the project aliases"}


def project_name(host: Host, folder: str) -> str:
    """Return what a person knows a folder as: its remote, or else its path or its id."""
    for root, remotes in recorded_places(host, folder).items():
        return one_line(remotes[0] if remotes else host.display(root), 200)
    return _NAMES.get(folder, folder)


class Projects:
    """The projects that the store or the remote has a folder for."""

    def __init__(self, store: Store, local: Mapping[str, bytes], remote: Iterable[str]) -> None:
        self._host = store.host
        self._patterns = store.settings.get(SYNC_EXCLUDE)
        self._on_remote = _ids_in(filter(files.travels, remote))
        self._here = _ids_in(local)
        # An alias names a project twice: by its own name, and by the ids in it.
        self._aliases = {
            path: {files.alias_id(path), *filter(is_id, decode(data).split())}
            for path, data in local.items()
            if files.is_alias(path)
        }
        self.excluded = set(filter(self._is_excluded, self._here | self._on_remote))

    def excluded_copies(self, local: Mapping[str, bytes]) -> set[str]:
        """Return the files whose text was copied to or from an excluded project."""
        prints: defaultdict[str, set[str]] = defaultdict(set)
        for path in filter(files.is_lineage, local):
            project = files.alias_id(path)
            is_excluded = self._is_excluded(project)
            for source, texts in lineage.parse(local[path]).items():
                if source in self.excluded:
                    prints[project] |= texts
                if is_excluded:
                    prints[source] |= texts
        return {
            path
            for path, data in local.items()
            if (texts := prints[files.folder_of(path)])
            if lineage.fingerprint(path.partition("/")[2], data) in texts
        }

    def questions(self, sides: Sides, agreed: Collection[str]) -> Iterator[Question]:
        """Yield a question for each project whose unsent memories need the person's yes."""
        unsent = defaultdict(list)
        for path, blob in sides.ours.items():
            if blob not in (sides.base.get(path), sides.theirs.get(path)):
                unsent[files.folder_of(path)].append(path)
        for project in filter(is_id, unsent):
            paths = tuple(unsent[project])
            if self._is_unplaced(project):
                yield Question("unplaced", project, project_name(self._host, project), paths)
            elif project not in self._on_remote and project not in agreed:
                yield Question("new", project, project_name(self._host, project), paths)

    def private_aliases(self, sides: Sides, staying: set[str]) -> set[str]:
        """Return the aliases that would tell the remote of a project which does not go there."""
        staying = staying | self.excluded
        going = (self._on_remote | _ids_in(sides.ours)) - staying
        return {
            path
            for path, ids in self._aliases.items()
            if sides.ours.get(path) not in (sides.base.get(path), sides.theirs.get(path))
            if ids & staying or not ids & going or self._is_stray_lineage(path)
        }

    def _is_stray_lineage(self, path: str) -> bool:
        """Whether this is the lineage of a lost folder, whose memories would look deleted."""
        return files.is_lineage(path) and not has_memories(self._host, files.alias_id(path))

    def _is_excluded(self, project: str) -> bool:
        if not self._patterns:
            return False
        aliases = (ids for path, ids in self._aliases.items() if not files.is_lineage(path))
        sources = lineage.read(self._host, project)
        ids = {project, *sources}.union(*(ids for ids in aliases if project in ids))
        places, patterns = recorded_places(self._host, project), list(self._patterns)
        earlier = [
            remote
            for source in sources
            for remotes in recorded_places(self._host, source).values()
            for remote in remotes
        ]
        places = {root: remotes + earlier for root, remotes in places.items()}
        if not places:  # only its id has its name, spelled as a file name
            names = (each.strip().lower() for each in self._patterns if not _is_place(each))
            patterns += [re.sub(r"[^a-z0-9*?]+", "-", name).strip("-") for name in names]
        return matches(self._host, patterns, ids, places)

    def _is_unplaced(self, project: str) -> bool:
        """Whether `sync.exclude` names a folder or a remote, and the project's are unknown."""
        is_placed = any(map(os.path.isdir, recorded_places(self._host, project)))
        return not is_placed and any(map(_is_place, self._patterns))


def _ids_in(paths: Iterable[str]) -> set[str]:
    return set(filter(is_id, set(map(files.folder_of, paths))))


def _is_place(pattern: str) -> bool:
    return any(char in pattern for char in "/\\~:")
