"""llmmemory's folders, and any other Markdown that reads as one of our own memory files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from agentmem.base.errors import Invalid
from agentmem.base.limits import MEMORY_FILE
from agentmem.base.markers import ANY_BLOCK
from agentmem.project.identity import MARKERS
from agentmem.store.folders import is_memory_name
from agentmem.store.format.frontmatter import split_document
from agentmem.store.format.reader import parse_memory
from agentmem.store.memory import Fields
from agentmem.store.store import Store
from agentmem.store.write.validation import check_no_secret
from agentmem.transfer.documents import (
    as_loaded,
    decision_in,
    reason_to_skip,
    source_file,
)
from agentmem.transfer.formats._markdown import any_header_matches
from agentmem.transfer.records import (
    ImportFormat,
    ImportItem,
    ImportRecord,
    Relation,
    Skipped,
    or_skipped,
)
from agentmem.transfer.source_files import MARKDOWN, SourceFiles

_FIELDS = Fields.__optional_keys__ - {"links"}
# A file with one of these in its front matter was written as one memory.
_MEMORY_KEYS = {"title", "name", "type", "guard", "guards", "pinned", "pin"}


def _read(tree: SourceFiles, store: Store) -> Iterator[ImportItem]:
    for path in tree.files(MARKDOWN):
        if path == tree.path or is_memory_name(f"{path.stem}.md"):
            yield from or_skipped(tree.name(path), _file(tree, path))


def _file(tree: SourceFiles, path: Path) -> Iterator[ImportItem]:
    text = tree.text(path, MEMORY_FILE)
    if split_document(text).header is None:
        text, blocks = re.subn(ANY_BLOCK, "", text)  # what `export` and `install` wrote
        if blocks and not text.strip():
            yield Skipped.because(tree.name(path), "agentmem wrote all of it", "ignored")
            return
    file, header = source_file(tree, path), split_document(text).fields()
    decision = decision_in(file, text)
    reason = reason_to_skip(tree, path, text, header)
    if decision and decision.status.ended:
        reason = f"this decision is {decision.status.ended}"
    if reason:
        yield Skipped.because(tree.name(path), reason, "ignored")
        return
    parsed = parse_memory(as_loaded(file, text).encode(), f"{path.stem}.md", "local")
    if parsed.problems:
        check_no_secret("file", text)  # a problem quotes a part of it
    if not parsed.usable:
        raise Invalid(parsed.problems[0].removesuffix("."))
    memory = parsed.memory
    if not memory.content and memory.title == memory.id:
        raise Invalid("it is empty")
    key = tree.name(path).removesuffix(path.suffix)
    fields = {name: value for name, value in memory._asdict().items() if name in _FIELDS and value}
    is_document = _MEMORY_KEYS.isdisjoint(header)
    record = ImportRecord(
        key, cast(Fields, fields), (memory.id,), warnings=parsed.problems, is_document=is_document
    )
    yield record._replace(decision=decision)
    for link in memory.links:
        source, target = (link.id, key) if link.incoming else (key, link.id)
        yield Relation(source, link.type, target)


def _is_markdown(tree: SourceFiles) -> bool:
    """Whether this is a Markdown file or folder. A project's root is not: it holds docs."""
    if not tree.path.is_dir():
        return tree.path.suffix.lower() in (*MARKDOWN, ".txt")
    is_project = any((tree.path / marker).exists() for marker in (".git", *MARKERS))
    return not is_project and any(tree.walk(MARKDOWN))


LLMMEMORY = ImportFormat(
    "llmmemory",
    read=_read,
    recognises=lambda tree: (
        ".llmmemory" in tree.path.parts
        or (_is_markdown(tree) and any_header_matches(tree, r"name\s*:"))
    ),
    places=lambda store: [store.project.root / ".llmmemory" / "memories"],
    start=lambda path: path / "memories" if path.name == ".llmmemory" else path,
)
FORMAT = ImportFormat("markdown", read=_read, recognises=_is_markdown)
