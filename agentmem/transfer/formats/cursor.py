"""Cursor's rules: `.cursor/rules/**/*.mdc`, and the older `.cursorrules`."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from agentmem.rules.rule_file import globs_of
from agentmem.store.format.reader import tidy
from agentmem.store.format.sections import without_comments
from agentmem.store.memory import Fields
from agentmem.store.store import Store
from agentmem.store.values import parse_switch
from agentmem.transfer.documents import reason_to_skip
from agentmem.transfer.formats._markdown import MarkdownPage, read_pages
from agentmem.transfer.records import ImportFormat, ImportItem, ImportRecord, Skipped
from agentmem.transfer.source_files import SourceFiles, is_browsable

_LEGACY = ".cursorrules"
_EXPORTED_FILE = "agentmem.mdc"
# How far below the project's root a subproject's rules are looked for.
_MAX_DEPTH = 3


def _subproject(tree: SourceFiles, path: Path) -> str:
    """The folder that a rule applies to, as a prefix of paths."""
    parts = path.relative_to(tree.boundary).parts
    return "".join(f"{p}/" for p in parts[: parts.index(".cursor")]) if ".cursor" in parts else ""


def _rule(tree: SourceFiles, page: MarkdownPage) -> Iterator[ImportItem]:
    prefix = _subproject(tree, page.path)
    key = prefix + page.name
    if page.path.name == _EXPORTED_FILE:
        yield Skipped.because(key, "agentmem wrote it, from memories that it has", "ignored")
        return
    if reason := reason_to_skip(tree, page.path, page.body, page.header):
        yield Skipped.because(key, reason, "ignored")
        return
    legacy = page.path.name == _LEGACY
    always = legacy or parse_switch(page.text("alwaysapply").partition("#")[0])
    globs = globs_of(prefix.rstrip("/"), page.header)
    fields: Fields = {
        "type": "convention",
        "title": "Cursor rules" if legacy else page.path.stem,
        "description": page.text("description"),
        "content": tidy(without_comments(page.body)),
        "pinned": always and not prefix,
        "files": [prefix] if always and prefix else globs,
    }
    yield ImportRecord(key, fields, is_document=True)


def _places(store: Store) -> Iterator[Path]:
    root = store.project.root
    yield root / _LEGACY
    max_parts = len(root.parts) + (_MAX_DEPTH if store.project.recognised else 0)
    for folder, folders, _ in os.walk(root):
        if ".cursor" in folders:
            yield Path(folder, ".cursor", "rules")
        at_limit = len(Path(folder).parts) >= max_parts
        folders[:] = [] if at_limit else sorted(filter(is_browsable, folders))


FORMAT = ImportFormat(
    "cursor",
    read=lambda tree, store: read_pages(tree, partial(_rule, tree), (".mdc",)),
    recognises=lambda tree: (
        tree.path.name in (_LEGACY, ".cursor")
        or tree.path.suffix.lower() == ".mdc"
        or any(tree.walk((".mdc",)) if tree.path.name == "rules" else tree.path.glob("*.mdc"))
    ),
    places=_places,
    start=lambda path: path / "rules" if path.name == ".cursor" else path,
)
