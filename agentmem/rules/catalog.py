"""Keep the index up to date with the sources, at the cost of one `stat` for each known file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from agentmem.adapters import registry
from agentmem.base.database import transaction
from agentmem.base.settings import SOURCES_ENABLED
from agentmem.base.stamps import stamp_text
from agentmem.project.identity import is_no_project
from agentmem.rules import consent, find, loading
from agentmem.rules.kinds import SourceFile, classify
from agentmem.rules.personal import PersonalFiles, personal_files
from agentmem.rules.source_text import FORMAT
from agentmem.store.folders import is_memory_name
from agentmem.store.index import linked
from agentmem.store.index.database import AgentFiles
from agentmem.store.store import Store

MAX_FILES = 2000
_KEY = "catalog"


class SourceCatalog(NamedTuple):
    """The files from which the index's linked memories were made."""

    files: list[SourceFile]
    stamps: dict[str, str]
    # The files that each one includes with `@PATH`.
    imports: dict[str, list[str]]
    git_index: str
    # The sources that were on, the state of the imported memories, and the cache's format.
    basis: list[Any]
    personal: PersonalFiles


def refresh(store: Store, enabled: Sequence[str], paths: Sequence[str] = ()) -> SourceCatalog:
    """Update the linked memories of the store's index. `paths` are files that are being worked on.

    Only a person's own command searches the whole project for files that git does not track.
    """
    host, project, db = store.host, store.project, store.index.db
    old = _stored(store)
    git_index = stamp_text(project.checkout.git_dir / "index") if project.checkout else ""
    is_thorough = store.budget.walks_project and not (store.by_agent and old.basis)
    found = [*_notes(store, enabled)]
    if enabled and not is_no_project(host, project):
        known = {each.path: each for each in old.files if each.source or classify(each.path)}
        known = {path: each for path, each in known.items() if not os.path.isabs(path)}
        new = find.near(project.root, [f"{store.subfolder}/", *paths])
        if is_thorough:
            new |= find.survey(host, project)
        elif git_index != old.git_index or not old.basis:
            new |= find.tracked(host, project)
        found += [*known.values(), *filter(None, map(classify, new - known.keys()))]

    root = os.path.join(project.root, "")
    found = sorted(found, key=lambda each: (each.folder.count("/"), bool(each.folder), each.path))
    watched = [each.path for each in found[:MAX_FILES]]
    watched += [path for paths in old.imports.values() for path in paths]
    stamps = {path: stamp_text(path if os.path.isabs(path) else root + path) for path in watched}
    files = [each for each in found[:MAX_FILES] if stamps[each.path]]
    basis = [sorted(enabled), linked.imports_token(db), FORMAT] if enabled else []
    stamps = {path: stamp for path, stamp in stamps.items() if stamp}
    personal = old.personal
    if is_thorough or (files, stamps) != (old.files, old.stamps) or not personal.is_current:
        own = [each.path for each in files if each.source and not os.path.isabs(each.path)]
        personal = personal_files(host, project, own)
    catalog = SourceCatalog(files, stamps, old.imports, git_index, basis, personal)
    is_same = catalog._replace(git_index=old.git_index, personal=old.personal) == old
    if not is_same or personal.reasons != old.personal.reasons:
        from agentmem.rules.build import rebuild  # with it, the Markdown parser  # noqa: PLC0415

        # A personal file is still read, to learn which text its own agent has.
        shared = [f._replace(source="") if f.path in personal.reasons else f for f in files]
        with transaction(db):
            stamps, imports = rebuild(store, shared, enabled)
            catalog = catalog._replace(stamps=stamps, imports=imports)
            linked.remember(db, _KEY, catalog)
    elif enabled and catalog != old:
        with transaction(db):
            linked.remember(db, _KEY, catalog)
    return catalog


def _stored(store: Store) -> SourceCatalog:
    with suppress(TypeError, ValueError):
        files, stamps, imports, git_index, basis, personal = linked.recalled(store.index.db, _KEY)
        files = [SourceFile(*each) for each in files]
        return SourceCatalog(files, stamps, imports, git_index, basis, PersonalFiles(*personal))
    return SourceCatalog([], {}, {}, "", [], PersonalFiles({}, {}))


def _notes(store: Store, enabled: Sequence[str]) -> Iterator[SourceFile]:
    """Yield the files in which agents keep their own notes on this project."""
    for name in registry.NAMES:
        source = loading.notes_source(name)
        if source in enabled and (notes := registry.get(name).instructions.notes):
            for folder in notes(store.host, store.project):
                with suppress(OSError):
                    files = filter(is_memory_name, os.listdir(folder))
                    yield from (SourceFile(os.path.join(folder, file), source) for file in files)


def with_sources(store: Store, agent: str = "") -> Store:
    """Give the store the `linked` scope, less what `agent` loads by itself, and return it."""

    def link_if_on(reader: Store, paths: Sequence[str]) -> AgentFiles | None:
        """Update the linked memories, and return the files that `agent` loads by itself."""
        if not reader.settings.get(SOURCES_ENABLED):
            return None
        catalog = refresh(reader, consent.enabled(reader.host, reader.settings), paths)
        return loading.files_of(agent, reader, catalog.files, catalog.imports)

    store.sources = link_if_on
    return store
