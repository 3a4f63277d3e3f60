"""Sync a project whose memories were copied to a new id, as after a change of its remote."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.base.host import Host
from agentmem.project import lineage
from agentmem.project.id_record import read_record
from agentmem.project.identity import Project
from agentmem.project.memory_copy import copy_memories, uncopied
from agentmem.store import journal
from agentmem.store.format.reader import load_memory
from agentmem.store.store import Store
from agentmem.store.write import trash
from agentmem.store.write.validation import weakening
from agentmem.transfer.sync import files
from agentmem.transfer.sync.losses import folder_store
from agentmem.transfer.sync.projects import project_name
from agentmem.transfer.sync.repository import SyncRepository, Tree
from agentmem.transfer.sync.screen import Sides


class LeftBehind(NamedTuple):
    """What was saved, changed or deleted under a project's earlier ids since it left them."""

    project: str
    name: str
    paths: tuple[str, ...]
    # Those of `paths` that are guards.
    guards: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "paths": list(self.paths), "guards": list(self.guards)}


def disown_lost_guards(store: Store, base: Tree) -> None:
    """Count a guard as never copied, if its copy was lost or weakened before the first sync.

    Otherwise other machines would take the loss as deliberate. It is reported as left behind.
    """
    host = store.host
    for file in (host.store_dir / files.ALIASES).glob(f"*{lineage.SUFFIX}"):
        if f"{files.ALIASES}/{file.name}" in base:
            continue
        sources = lineage.read(host, file.stem)
        lost = {
            lineage.fingerprint(path.name, path.read_bytes())
            for source in sources
            for path in (host.store_dir / source).glob("*.md")
            if _is_lost_guard(store, path, file.stem)
        }
        if any(prints & lost for prints in sources.values()):
            lineage.write(host, file.stem, {each: sources[each] - lost for each in sources})


def _is_lost_guard(store: Store, original: Path, project_id: str) -> bool:
    """Whether the project lacks this guard or has a weaker one, and not by agentmem's doing."""
    folder = store.host.store_dir / project_id
    old, new = (load_memory(str(path), "local") for path in (original, folder / original.name))
    if not (old and old.memory.guard) or (new and not weakening(new.memory, old.memory)):
        return False
    data, versions = original.read_bytes(), trash.contents(folder_store(store, project_id))
    kept = (*folder.glob("*.md"), *(version.path for version in versions))
    return not (trash.was_erased(folder, data) or any(path.read_bytes() == data for path in kept))


def with_copies_as_base(repository: SyncRepository, sides: Sides) -> Sides:
    """Where two machines have each made the copy, let a text that both had be the merge base."""
    for path in filter(files.is_lineage, sides.ours.keys() & sides.theirs.keys()):
        base = sides.base.get(path)
        if base in (sides.ours[path], sides.theirs[path]):
            continue
        earlier = lineage.parse(repository.read([base])[base]) if base else {}
        ours, theirs = (lineage.parse(sides.texts[s[path]]) for s in (sides.ours, sides.theirs))
        for source in ours.keys() & theirs.keys():
            folders, old = (source, files.alias_id(path)), earlier.get(source, set())
            here = _outdated(sides, folders, sides.ours, sides.theirs, theirs[source] - old)
            there = _outdated(sides, folders, sides.theirs, sides.ours, ours[source] - old)
            sides = sides.undoing(sides.ours, here - there).undoing(sides.theirs, there - here)
    return sides


def _outdated(
    sides: Sides, folders: tuple[str, str], side: Tree, other: Tree, other_had: Collection[str]
) -> set[str]:
    """Return the copies on `side` whose text the other side has had, and changed or deleted."""
    source, target = folders
    outdated = set()
    for path, blob in side.items():
        folder, _, name = path.partition("/")
        if folder != target or path in sides.base or other.get(path) == blob:
            continue
        original, text = f"{source}/{name}", sides.texts[blob]
        was_replaced = (
            lineage.fingerprint(name, text, trashed=True) in other_had
            and (path in other or original not in other)
        ) or (sides.base.get(original) == blob and other.get(original) == other.get(path))
        if was_replaced or lineage.fingerprint(name, text) in other_had:
            outdated.add(path)
    return outdated


def copy_late_arrivals(
    host: Host,
    repository: SyncRepository,
    head: str | None,
    projects: Iterable[Project],
    received: dict[str, str | None],
) -> bool:
    """Copy what was just received under a former id, if the remote had it before the parting."""
    copied = False
    for project in projects:
        record = read_record(project.checkout) if project.checkout else None
        for former in record.former if record else ():
            paths = [path for path in received if files.folder_of(path) == former.id]
            commit = repository.commit_before(head, former.left_at) if paths else None
            if commit is None:
                continue
            then = {path: file.blob for path, file in repository.files(commit).items()}
            names = {path.partition("/")[2] for path in paths if then.get(path) == received[path]}
            with journal.write_lock(host):
                copied |= copy_memories(host, former.id, project.id, only=names)
    return copied


def copy_left_behind(host: Host, project: Project) -> bool:
    """Copy every change that was made under the project's earlier ids."""
    with journal.write_lock(host):
        copied = [copy_memories(host, each, project.id) for each in _sources(host, project)]
    return any(copied)


def left_behind(
    host: Host, projects: Sequence[Project], current: Project, changed: Collection[str]
) -> Iterator[LeftBehind]:
    """Yield what the current project has left behind, and others if a `changed` path is there."""
    changed_folders = set(map(files.folder_of, changed))
    for project in {project.id: project for project in projects}.values():
        paths = tuple(
            f"{source}/{name}"
            for source in _sources(host, project)
            if project.id == current.id or source in changed_folders
            for name in uncopied(host, source, project.id)
        )
        if paths:
            guards = tuple(path for path in paths if _is_guard(host, path))
            yield LeftBehind(project.id, project_name(host, project.id), paths, guards)


def _sources(host: Host, project: Project) -> list[str]:
    return sorted(lineage.read(host, project.id).keys() - set(project.ids))


def _is_guard(host: Host, path: str) -> bool:
    parsed = load_memory(str(host.store_dir / path), "local")
    return bool(parsed and parsed.memory.guard)
