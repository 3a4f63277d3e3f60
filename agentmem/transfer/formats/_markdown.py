"""Read Markdown files as front matter and body, for the formats that are based on Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import Invalid
from agentmem.base.limits import MEMORY_FILE
from agentmem.store.format.frontmatter import HeaderField, split_document
from agentmem.store.format.reader import conflict_line, tidy
from agentmem.store.write.validation import check_no_secret
from agentmem.transfer.records import ImportItem, or_skipped
from agentmem.transfer.source_files import MARKDOWN, SourceFiles


class MarkdownPage(NamedTuple):
    """One Markdown file of a source, with its front matter parsed."""

    path: Path
    # Its path in the imported folder, without the suffix.
    name: str
    header: dict[str, HeaderField]
    body: str

    def text(self, key: str) -> str:
        return self.header[key].text() if key in self.header else ""

    def items(self, key: str) -> list[str]:
        return self.header[key].items() if key in self.header else []

    @property
    def heading(self) -> str:
        first = self.body.partition("\n")[0].strip()
        return first.lstrip("#").strip() if re.match(r"#{1,6}\s", first) else ""

    @property
    def prose(self) -> list[str]:
        """The lines outside code blocks, with pasted no-break spaces as plain ones."""
        lines, fenced = [], False
        for line in self.body.split("\n"):
            if line.lstrip().startswith(("```", "~~~")):
                fenced = not fenced
            elif not fenced:
                lines.append(line.replace("\xa0", " "))
        return lines


def read_pages(
    tree: SourceFiles,
    read: Callable[[MarkdownPage], Iterable[ImportItem]],
    suffixes: tuple[str, ...] = MARKDOWN,
) -> Iterator[ImportItem]:
    """Apply `read` to each Markdown file. A file that fails is reported as skipped."""

    def items(path: Path) -> Iterator[ImportItem]:
        yield from read(load_page(tree, path))

    for path in tree.files(suffixes):
        yield from or_skipped(tree.name(path), items(path))


def load_page(tree: SourceFiles, path: Path) -> MarkdownPage:
    """Read one file, refusing a secret, binary data, a merge conflict or an empty file."""
    text = tree.text(path, MEMORY_FILE)
    check_no_secret("file", text)  # first, since a later error may quote the text
    if "\0" in text:
        raise Invalid("it is not a text file")
    if line := conflict_line(text):
        raise Invalid(f"line {line}: merge-conflict markers", "Resolve the conflict.")
    document = split_document(text)
    if document.has_unclosed_header:
        raise Invalid("the front matter is never closed", "Add a `---` line after it.")
    header = document.fields()
    # basic-memory can leave a stub above the real header.
    if "permalink" in header and (second := split_document(document.body)).entries():
        header, document = {**header, **second.fields()}, second
    if not document.body.strip() and not any(key in header for key in ("title", "description")):
        raise Invalid("it is empty")
    return MarkdownPage(
        path, tree.name(path).removesuffix(path.suffix), header, tidy(document.body)
    )


def wiki_targets(line: str) -> list[str]:
    """The names in `[[name]]`, `[[name|label]]` and `[[name#part]]`, outside `code`."""
    found = re.findall(r"\[\[([^\[\]]{1,300})\]\]", re.sub("`[^`]{0,300}`", "", line))
    return [name for each in found if (name := re.split("[|#]", each)[0].strip())]


def any_header_matches(tree: SourceFiles, pattern: str) -> bool:
    """Whether one of the first few Markdown files has a header line that matches."""
    paths = islice(tree.walk(MARKDOWN), 20) if tree.path.is_dir() else [tree.path]
    headers = (split_document(tree.head(path)).header or [] for path in paths)
    return any(re.match(pattern, line.strip(), re.I) for header in headers for line in header)
