"""Bring the index up to date with the files."""

import os
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from typing import NamedTuple

from agentmem.base.host import Host
from agentmem.codeindex.index import schema
from agentmem.codeindex.index.reader import Catalog
from agentmem.codeindex.index.scan import TOO_RECENT
from agentmem.codeindex.index.workers import read_records
from agentmem.codeindex.parse.source import UNREADABLE, read_source
from agentmem.store.budget import Progress


class SourceTree(NamedTuple):
    """The project's files as a scan just found them."""

    root: str
    stamps: Mapping[str, int]
    size_limit: int


class TreeChanges(NamedTuple):
    """How the files differ from the index."""

    new_or_edited: list[str]
    gone: list[str]
    # Files whose stamp changed, and whose content did not.
    touched: dict[str, int]


def compare(tree: SourceTree, catalog: Catalog) -> TreeChanges:
    """Find the files that differ from the index.

    A changed stamp makes a file be hashed again, and only a changed hash makes it be parsed again.
    """
    changes = TreeChanges([], [], {})
    if tree.stamps == catalog.stamps and TOO_RECENT not in tree.stamps.values():
        return changes
    changes.gone.extend(catalog.stamps.keys() - tree.stamps.keys())
    for path, stamp in tree.stamps.items():
        if stamp == catalog.stamps.get(path) and stamp != TOO_RECENT:
            continue
        known = catalog.by_path.get(path)
        if not known or known.digest != _digest(tree, path):
            changes.new_or_edited.append(path)
        elif stamp != known.stamp and known.skipped != UNREADABLE:
            changes.touched[path] = stamp
    changes.new_or_edited.sort()
    return changes


def apply(
    db: sqlite3.Connection,
    host: Host,
    tree: SourceTree,
    catalog: Catalog,
    changes: TreeChanges,
    progress: Progress,
) -> None:
    """Write `changes`, inside the caller's transaction."""
    paths = changes.new_or_edited
    outdated = (catalog.by_path.get(path) for path in (*changes.gone, *paths))
    schema.remove_files(db, (file.id for file in outdated if file))
    schema.restamp(db, changes.touched)
    with closing(read_records(host, tree.root, paths, tree.size_limit)) as records:
        for done, record in enumerate(records, 1):
            # A file that another program had locked is tried again the next time.
            stamp = TOO_RECENT if record.skipped == UNREADABLE else tree.stamps[record.path]
            schema.add_file(db, record, stamp)
            progress(done, len(paths))
    schema.next_generation(db)


def _digest(tree: SourceTree, path: str) -> str:
    return read_source(os.path.join(tree.root, path), tree.size_limit)[0]
