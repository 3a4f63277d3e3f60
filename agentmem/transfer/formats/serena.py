"""Serena's memories: plain Markdown, named by its path, with `mem:NAME` as a link."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentmem.base.errors import AgentmemError
from agentmem.base.limits import MEMORY_FILE
from agentmem.store.format.frontmatter import HeaderField, MarkdownDocument
from agentmem.store.store import Store
from agentmem.transfer.formats._markdown import MarkdownPage, read_pages
from agentmem.transfer.records import ImportFormat, ImportItem, ImportRecord, Relation, Skipped
from agentmem.transfer.source_files import SourceFiles

_GUIDE = "memory_maintenance"
_MAX_NAME_LENGTH = 200


def _read(tree: SourceFiles, store: Store) -> Iterator[ImportItem]:
    project_file = tree.path.parent / "project.yml"
    patterns = [
        pattern
        for path in (_global_file(store), project_file)
        if (entry := _settings(store, path).get("ignored_memory_patterns"))
        for pattern in entry.items()
    ]

    def read(page: MarkdownPage) -> Iterator[ImportItem]:
        if page.name == _GUIDE:
            yield Skipped.because(page.name, "it is Serena's own guide", "ignored")
        elif reason := _ignore_reason(page.name, patterns):
            yield Skipped.because(page.name, reason, "ignored")
        else:
            title = page.heading or page.name
            yield ImportRecord(page.name, {"title": title, "content": page.body}, (page.name,))
            for target in re.findall("`mem:([^`\n]{1,300})`", page.body):
                yield Relation(page.name, "related", target.removesuffix(".md"))

    return read_pages(tree, read)


def _ignore_reason(name: str, patterns: list[str]) -> str | None:
    for pattern in patterns:
        # Refuse complex patterns: they come from a repository, and `re` has no timeout.
        repeats = len(re.findall(r"[*+{]", pattern)) + len(re.findall(r"[?|]", pattern)) / 4
        if repeats > 3 or re.search(r"\)[*+{]|\(\?[^:]", pattern):
            return "one of Serena's ignored_memory_patterns is too intricate to run safely"
        with suppress(re.error, OverflowError, RecursionError):
            if re.fullmatch(pattern, name[:_MAX_NAME_LENGTH]):
                return "it matches Serena's ignored_memory_patterns"
    return None


def _global_file(store: Store) -> Path:
    return store.host.home / ".serena" / "serena_config.yml"


def _settings(store: Store, path: Path) -> dict[str, HeaderField]:
    try:
        lines = SourceFiles.at(store, path).text(path, MEMORY_FILE).splitlines()
        return MarkdownDocument(lines, "").fields()
    except AgentmemError:
        return {}


def _places(store: Store) -> Iterator[Path]:
    root = store.project.root
    yield root / ".serena" / "memories"
    if entry := _settings(store, _global_file(store)).get("project_serena_folder_location"):
        custom = entry.text().replace("$projectFolderName", root.name)
        yield store.host.resolve(custom.replace("$projectDir", str(root))) / "memories"


FORMAT = ImportFormat(
    "serena",
    read=_read,
    recognises=lambda tree: ".serena" in tree.path.parts,
    places=_places,
    start=lambda path: path / "memories" if path.name == ".serena" else path,
)
