"""Split a Markdown file into front matter and body, and read flat values.

This is a hand-written line reader because a YAML parser rejects or alters what people write:
`title: Fix: the build` and `files: *.sql` are not YAML, and `title: 1.10` would become a number. It
also records each key's lines, so that the writer can leave the others untouched.
"""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from agentmem.store.values import split_list

_KEY = re.compile(r"""["']?([^\W\d][\w .-]{0,60}?)["']?[ \t]{0,20}:(.*)""")
_BLOCK_MARKS = ("|", "|-", "|+", ">", ">-", ">+")


class HeaderField(NamedTuple):
    """One key, with the lines that continue it."""

    key: str  # in lower case
    value: str  # what follows the colon
    more: list[str]
    start: int  # its index in MarkdownDocument.header

    @property
    def end(self) -> int:
        return self.start + 1 + len(self.more)

    @property
    def is_complete(self) -> bool:
        """Whether its first line holds a value that needs no more lines."""
        return not self.more and self.value.strip()[:1] not in ("", *"|>[{#")

    @property
    def comment(self) -> str:
        """The comment that ends its first line, with the space before it."""
        return _split_comment(self.value)[1]

    def text(self) -> str:
        """Return the value as text, unquoted and without comments."""
        first = _split_comment(self.value)[0]
        if first in _BLOCK_MARKS:
            return ("\n" if first[0] == "|" else " ").join(x.strip() for x in self.more).strip()
        whole = " ".join([first, *self._lines()]).strip()
        return "" if whole in ("~", "null") else _unquote(whole)

    def items(self, *, at_commas: bool = True) -> list[str]:
        """Return the value as a list, whether written with commas, brackets or dashes.

        Without `at_commas`, a line that has neither brackets nor dashes is one item.
        """
        lines = [line for line in (_split_comment(self.value)[0], *self._lines()) if line]
        if lines and lines[0].startswith("- "):
            return [_unquote(line[1:].strip()) for line in lines if line[1:].strip()]
        whole = "\n".join(lines)
        if whole.startswith("[") and whole.endswith("]"):
            with suppress(ValueError, RecursionError):
                if all(isinstance(item, str) for item in json.loads(whole)):
                    return list(json.loads(whole))
            if not re.match(r"\[[^\[\]]*\].", whole):  # [id].tsx is a file
                return split_list(whole[1:-1])
        return split_list(self.text()) if at_commas else self.text().splitlines()

    def nested(self) -> Any:
        """Return a value of any depth as JSON data."""
        from agentmem.store.format.metadata import read_nested  # noqa: PLC0415

        return read_nested(self.value, self.more)

    def _lines(self) -> list[str]:
        kept = (line for line in self.more if not line.lstrip().startswith("#"))
        return [_split_comment(line)[0] for line in kept]


class MarkdownDocument(NamedTuple):
    """A Markdown file, split into front matter lines and body."""

    # The lines between the two fences, or None when the file has no front matter.
    header: list[str] | None
    body: str
    newline: str = "\n"
    # The file's line number of the first header line.
    first_line: int = 2

    @property
    def has_unclosed_header(self) -> bool:
        """Whether the text opens with `---` and a key, but has no closing `---`."""
        opening = r"\s*---[ \t]*\r?\n\w+[ \t]*:"
        return self.header is None and re.match(opening, self.body) is not None

    def fields(self) -> "dict[str, HeaderField]":
        """Return the header's fields by key. If a key is repeated, the first wins."""
        return {field.key: field for field in reversed(self.entries())}

    def entries(self) -> list[HeaderField]:
        header = self.header or []
        used = {at: line for at, line in enumerate(header) if _has_content(line)}
        margin = min(map(_indent, used.values()), default=0)
        entries: list[HeaderField] = []
        last = None  # the entry that the next line could continue
        for at, line in used.items():
            # One space after a whole value is a typo, not nesting.
            typo = last and _indent(line) == margin + 1 and line[margin] == " " and last.is_complete
            if found := _KEY.fullmatch(line[margin + bool(typo) :]):
                last = HeaderField(found[1].strip().lower(), found[2], [], at)
                entries.append(last)
            elif last and (line[margin] in " \t-]}" or header[last.end - 1].rstrip()[-1] == ","):
                last.more.extend(header[last.end : at + 1])
            else:
                last = None
        return entries

    def strays(self, entries: list[HeaderField]) -> list[int]:
        """Return the file's line numbers of the header lines that belong to no key."""
        taken = {at for entry in entries for at in range(entry.start, entry.end)}
        lines = enumerate(self.header or [])
        return [self.first_line + at for at, x in lines if at not in taken and _has_content(x)]


def split_document(text: str) -> MarkdownDocument:
    first_end = re.search(r"\r\n|\r|\n", text)
    newline = first_end[0] if first_end else "\n"
    lines = text.replace(newline, "\n").split("\n")
    top = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if lines[top].strip() == "---":
        for end in range(top + 1, len(lines)):
            if lines[end].rstrip() in ("---", "...", lines[top].rstrip()):
                header = [line.rstrip("\r") for line in lines[top + 1 : end]]
                document = MarkdownDocument(header, "\n".join(lines[end + 1 :]), newline, top + 2)
                if document.entries() or not any(line.strip() for line in header):
                    return document
                break  # two horizontal rules around prose
    return MarkdownDocument(None, "\n".join(lines), newline)


def _has_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _split_comment(raw: str) -> tuple[str, str]:
    """Split off a comment. `# ` starts one; `#12` does not, as in `title: Fix bug #12`."""
    value = raw.strip()
    if "#" not in value:
        return value, ""
    quoted = r"""(?:"[^"\\]*(?:\\.[^"\\]*)*"|'[^']*')"""
    skip = re.match(rf"(?:[\[{{](?:{quoted}|[^\]}}\"']|[\]}}](?!\s+#))*|(?:- )?{quoted}+)?", value)
    found = re.compile(r"(?:^|\s)#(?:\s|$)").search(value, skip.end() if skip else 0)
    kept = value[: found.start()].rstrip() if found else value
    return kept, value[len(kept) :]


def _unquote(value: str) -> str:
    inner = value[1:-1]
    if len(value) < 2 or value[0] != value[-1]:
        return value
    if value[0] == "'" and "'" not in inner.replace("''", ""):
        return inner.replace("''", "'")
    if value[0] == '"':
        with suppress(ValueError):
            return str(json.loads(value, strict=False))
        if '"' not in inner:  # a Windows path in quotes, with its backslashes unescaped
            return inner
    return value
