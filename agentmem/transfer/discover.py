"""Find and read the sources to import: from a path, from text, or by discovery."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import AgentmemError, Invalid, NotFound, explain
from agentmem.base.limits import IMPORT
from agentmem.store.store import Store
from agentmem.transfer.formats import (
    backup,
    basic_memory,
    claude_code,
    claude_mem,
    cursor,
    markdown,
    serena,
    server_memory,
)
from agentmem.transfer.formats._json import parse_json
from agentmem.transfer.records import ImportFormat, ImportItem, Skipped
from agentmem.transfer.source_files import SourceFiles

# The first format that recognises a path reads it, so the most specific come first.
FORMATS = {
    each.name: each
    for each in (
        *(claude_mem.FORMAT, cursor.FORMAT, serena.FORMAT, server_memory.FORMAT, backup.FORMAT),
        *(basic_memory.FORMAT, claude_code.FORMAT, markdown.LLMMEMORY, markdown.FORMAT),
    )
}
FORMATS["agent-memory-mcp"] = backup.FORMAT


class Source(NamedTuple):
    """The items read from one file or folder."""

    format: str
    # Its location, as shown to the user.
    place: str
    items: list[ImportItem]
    warnings: Sequence[str] = ()


def from_path(
    store: Store, path: Path, format_name: str | None = None, project: str | None = None
) -> list[Source]:
    """Read a file or folder in one format, or every source in another project's folder."""
    place = store.host.display(path)
    if not path.exists():
        raise NotFound(f"{place} does not exist", "Check the path.")
    tree = SourceFiles.at(store, path)._replace(project=project)
    try:
        tree.check(path)
        if format_name is None and (found := _sources_in_project(store, path)):
            return found
        return [_read(store, FORMATS[format_name] if format_name else _recognise(tree), tree)]
    except AgentmemError as error:
        cause = error.cause.replace(str(path), "it")
        hint = f"Nothing was imported. {error.hint}".strip()
        raise type(error)(f"{place}: {cause}", hint, code=error.code) from None


def from_text(text: str, place: str) -> Source:
    """Read text that is a backup, or server-memory's JSON lines."""
    IMPORT.check(len(text), place)
    if server_memory.is_graph(text):
        return Source(server_memory.FORMAT.name, place, list(server_memory.read_lines(text)))
    document = parse_json(text.lstrip("\ufeff"))
    return Source(backup.FORMAT.name, place, list(backup.read_document(document)))


def discover(
    store: Store, format_name: str | None = None, project: str | None = None
) -> list[Source]:
    """Find and read the memories that other tools keep for this project."""
    formats = [FORMATS[format_name]] if format_name else dict.fromkeys(FORMATS.values())
    places = [(each, path) for each in formats for path in each.places(store)]
    return list(_read_all(store, places, project, within=store))


def _sources_in_project(store: Store, folder: Path) -> list[Source]:
    """Read the sources that other tools keep inside a project's folder."""
    if not folder.is_dir():
        return []
    other = Store(store.host, project=store.project._replace(root=folder), folders=())
    inside = (serena.FORMAT, cursor.FORMAT, markdown.LLMMEMORY)
    places = [(f, path) for f in inside for path in f.places(other) if path.is_relative_to(folder)]
    return list(_read_all(store, places, None, within=other))


def _read_all(
    store: Store, places: Iterable[tuple[ImportFormat, Path]], project: str | None, *, within: Store
) -> Iterator[Source]:
    """Read each source that exists. An unreadable one is reported, and the rest continue."""
    for each, path in dict.fromkeys(places):
        if not os.path.exists(path):
            continue
        tree = SourceFiles.at(within, path)._replace(project=project)
        try:
            source = _read(store, each, tree)
        except NotFound:
            continue
        except (AgentmemError, OSError) as error:
            skipped = Skipped.failed(path.name, explain(error))
            source = Source(each.name, _display_path(store, path), [skipped])
        if source.items:
            yield source


def _read(store: Store, chosen: ImportFormat, tree: SourceFiles) -> Source:
    assumed: dict[Path, str] = {}
    tree = tree._replace(path=chosen.start(tree.path), assumed=assumed)
    tree.check(tree.path)
    items = list(chosen.read(tree, store))
    warnings = [f"{_display_path(store, path)}: {problem}" for path, problem in assumed.items()]
    return Source(chosen.name, _display_path(store, tree.path), items, warnings)


def _display_path(store: Store, path: Path) -> str:
    if store.project.root in path.parents:
        return path.relative_to(store.project.root).as_posix()
    return store.host.display(path)


def _recognise(tree: SourceFiles) -> ImportFormat:
    for each in FORMATS.values():
        if each.recognises(tree):
            return each
    raise Invalid("its format is not recognised", f"Name it with --from: {', '.join(FORMATS)}.")
