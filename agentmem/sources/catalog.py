"""Keep the index up to date with the sources, at the cost of one `stat` for each known file."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from agentmem.adapters import registry
from agentmem.adapters.spec import load
from agentmem.base.database import transaction
from agentmem.base.settings import SOURCES_ENABLED
from agentmem.project.identity import is_no_project
from agentmem.sources import find, loading
from agentmem.sources.kinds import SourceFile, classify
from agentmem.store.folders import is_memory_name
from agentmem.store.index import linked
from agentmem.store.index.database import AgentFiles
from agentmem.store.store import Store

MAX_FILES = 2000
_KEY = "catalog"
# A write within a clock tick of a read can leave the file's stamp as it was.
_TICK_NS, _COARSE_TICK_NS = 30_000_000, 2_000_000_000


class SourceCatalog(NamedTuple):
    """The files from which the index's linked memories were made."""

    files: list[SourceFile]
    stamps: dict[str, list[int]]
    # The files that each one includes with `@PATH`.
    imports: dict[str, list[str]]
    git_index: list[int]
    # The sources that were on, and the state of the imported memories.
    basis: list[Any]


def refresh(store: Store, enabled: Sequence[str], paths: Sequence[str] = ()) -> SourceCatalog:
    """Update the linked memories of the store's index. `paths` are files that are being worked on.

    Only a person's own command searches the whole project for files that git does not track.
    """
    host, project, db = store.host, store.project, store.index.db
    old = _stored(store)
    git_index = find.git_index_stamp(project)
    found = [*_notes(store, enabled)]
    if enabled and not is_no_project(host, project):
        known = {each.path: each for each in old.files if each.source or classify(each.path)}
        known = {path: each for path, each in known.items() if not os.path.isabs(path)}
        new = find.near(project.root, [f"{store.subfolder}/", *paths])
        if not (store.hurried or (store.by_agent and old.basis)):
            new |= find.survey(host, project)
        elif git_index != old.git_index or not old.basis:
            new |= find.tracked(host, project)
        found += [*known.values(), *filter(None, map(classify, new - known.keys()))]

    root = os.path.join(project.root, "")
    found = sorted(found, key=lambda each: (each.folder.count("/"), bool(each.folder), each.path))
    watched = [each.path for each in found[:MAX_FILES]]
    watched += [path for paths in old.imports.values() for path in paths]
    stamps = {path: find.stamp(path if os.path.isabs(path) else root + path) for path in watched}
    files = [each for each in found[:MAX_FILES] if stamps[each.path]]
    basis = [sorted(enabled), linked.imports_token(db)] if enabled else []
    catalog = SourceCatalog(
        files, {p: s for p, s in stamps.items() if s}, old.imports, git_index, basis
    )
    if catalog._replace(git_index=old.git_index) != old:
        from agentmem.sources.build import rebuild  # with it, the Markdown parser

        with transaction(db):
            stamps, imports = rebuild(store, files, enabled, settled_stamp)
            catalog = catalog._replace(stamps=stamps, imports=imports)
            linked.remember(db, _KEY, catalog)
    elif enabled and git_index != old.git_index:
        with transaction(db):
            linked.remember(db, _KEY, catalog)
    return catalog


def settled_stamp(path: str) -> list[int]:
    """Return a file's stamp, or one that it will never have if it may still change unnoticed."""
    stamp, now = find.stamp(path), time.time_ns()
    # The mtime counts too, since on Windows the ctime is when the file was created.
    is_recent = any(abs(now - t) < (_TICK_NS if t % 10**9 else _COARSE_TICK_NS) for t in stamp[1:3])
    return [*stamp, now] if is_recent else stamp


def link(store: Store, paths: Sequence[str], agent: str) -> AgentFiles:
    """Update the linked memories, and return the files whose text `agent` must not be given."""
    catalog = refresh(store, store.settings.get(SOURCES_ENABLED), paths)
    return loading.files_of(agent, store, catalog.files, catalog.imports)


def _stored(store: Store) -> SourceCatalog:
    with suppress(TypeError, ValueError):
        files, *rest = linked.recalled(store.index.db, _KEY)
        return SourceCatalog([SourceFile(*each) for each in files], *rest)
    return SourceCatalog([], {}, {}, [], [])


def _notes(store: Store, enabled: Sequence[str]) -> Iterator[SourceFile]:
    """Yield the files in which agents keep their own notes on this project."""
    for agent in registry.NAMES:
        if (source := loading.notes_source(agent)) in enabled:
            for folder in load(registry.spec(agent).notes_folders)(store.host, store.project):
                with suppress(OSError):
                    names = filter(is_memory_name, os.listdir(folder))
                    yield from (SourceFile(os.path.join(folder, name), source) for name in names)
