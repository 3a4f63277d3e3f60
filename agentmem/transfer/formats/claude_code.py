"""Claude Code's auto memory: one file for each topic, and MEMORY.md as their index."""

import re
from collections.abc import Iterator
from contextlib import suppress

from agentmem.adapters.agents.claude.settings import notes_folders
from agentmem.base.errors import AgentmemError
from agentmem.rules.reader import INDEX_LINE
from agentmem.store.format.frontmatter import MarkdownDocument
from agentmem.store.memory import Fields
from agentmem.store.store import Store
from agentmem.transfer.formats import _json
from agentmem.transfer.formats._markdown import (
    MarkdownPage,
    any_header_matches,
    load_page,
    read_pages,
    wiki_targets,
)
from agentmem.transfer.records import (
    ImportFormat,
    ImportItem,
    ImportRecord,
    Relation,
    type_and_tags,
)
from agentmem.transfer.source_files import SourceFiles

_INDEX = "MEMORY.md"
_TYPES = {"feedback": "convention"}


def _read(tree: SourceFiles, store: Store) -> Iterator[ImportItem]:
    titles: dict[str, str] = {}
    with suppress(AgentmemError):  # `read_pages` reports a broken index below
        lines = load_page(tree, tree.path / _INDEX).prose
        titles = {found[2]: found[1] for line in lines if (found := re.match(INDEX_LINE, line))}

    def read(page: MarkdownPage) -> Iterator[ImportItem]:
        return _index(page) if page.path.name == _INDEX else _topic(page, titles.get(page.name))

    return read_pages(tree, read)


def _topic(page: MarkdownPage, index_title: str | None) -> Iterator[ImportItem]:
    if "metadata" in page.header:
        metadata = page.header["metadata"]
        lines = metadata.more or metadata.value.strip().strip("{}").replace(", ", "\n").split("\n")
        page = page._replace(header={**page.header, **MarkdownDocument(lines, "").fields()})
    fields: Fields = {
        "title": index_title or page.text("name") or page.heading or page.path.stem,
        "description": page.text("description"),
        "content": page.body,
        **type_and_tags(page.text("type"), _TYPES),
    }
    if modified := _json.date({"modified": page.text("modified")}, "modified"):
        fields["date"] = modified
    yield ImportRecord(page.name, fields, (page.text("name"), page.name))
    for line in page.prose:
        yield from (Relation(page.name, "related", target) for target in wiki_targets(line))


def _index(page: MarkdownPage) -> Iterator[ImportItem]:
    """Yield one memory per section of MEMORY.md, where older versions wrote facts directly."""
    sections: dict[str, list[str]] = {}
    title, prose = "", set(page.prose)
    for line in page.body.split("\n"):
        if line.replace("\xa0", " ") in prose and re.match(r"#{1,6}\s", line):
            title = line.lstrip("#").strip()
        elif not re.match(INDEX_LINE, line):
            sections.setdefault(title, []).append(line)
    for title, lines in sections.items():
        if content := "\n".join(lines).strip():
            yield ImportRecord(f"{page.name}#{title}", {"title": title, "content": content})


FORMAT = ImportFormat(
    "claude-code",
    read=_read,
    recognises=lambda tree: (
        (tree.path / _INDEX).is_file()
        or (tree.path.parent / _INDEX).is_file()
        or any_header_matches(tree, r"node_type\s*:|type\s*:\s*(user|feedback|project|reference)$")
    ),
    places=lambda store: notes_folders(store.host, store.project),
)
