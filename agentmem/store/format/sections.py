"""Split a Markdown document into sections that are each the size of a memory."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from agentmem.base.text import one_line

if TYPE_CHECKING:
    from markdown_it.token import Token

SECTION_LENGTH = 1500
_HEADING_LENGTH = 160
_RULE_WORDS = 3
# Whichever opens first holds the other. A comment that never closes is text.
_CODE_SPAN_OR_COMMENT = r"(?s)(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)|<!--.*?(?:(?P<closed>-->)|\Z)"


class Section(NamedTuple):
    """The text under one heading, or a part of that text."""

    # The headings that it is under, with its own last.
    headings: tuple[str, ...]
    text: str
    # The line, from 1, of its heading, or of its text if that continues an earlier part.
    line: int
    part: int = 1

    def numbered(self, title: str) -> str:
        """Return `title`, with the number of this part unless it is the first."""
        return title if self.part == 1 else f"{title} ({self.part})"


def split_if_long(text: str) -> list[Section]:
    """Split a long document. A short one is one section, under its opening heading."""
    sections = split_sections(text)
    if len(text.strip()) > SECTION_LENGTH or not sections:
        return sections
    if len(sections) == 1 and len(sections[0].headings) < 2:
        return sections
    blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
    return [Section(sections[0].headings[:1], text.strip(), blank_lines + 1)]


def split_sections(text: str) -> list[Section]:
    """Split at every heading, and a long section again between paragraphs or list items.

    A code block or a table is never cut. `text` has no front matter, and LF line endings.
    """
    tokens = parse_blocks(text)
    lines = text.split("\n")
    sections: list[Section] = []
    trail: dict[int, str] = {}
    heading_line = 0
    starts = [0]  # the first line of each block since the last heading
    for token, following in pairwise([*tokens, None]):
        if token is None or token.map is None or not _starts_block(token):
            continue
        if token.type == "heading_open" and following:
            level = int(token.tag[1])
            parts = [*_parts(lines, [*starts, token.map[0]], tuple(trail.values()), heading_line)]
            has_subheadings = level > max(trail, default=0)
            sections += parts if parts or has_subheadings else _bare_heading(trail, heading_line)
            trail = {above: title for above, title in trail.items() if above < level}
            trail[level] = plain_heading(following.content)
            heading_line, starts = token.map[0] + 1, [token.map[1]]
        else:
            starts.append(token.map[0])
    parts = [*_parts(lines, [*starts, len(lines)], tuple(trail.values()), heading_line)]
    return sections + (parts or _bare_heading(trail, heading_line))


def without_comments(text: str) -> str:
    """Remove the HTML comments that are not in code. The other lines keep their numbers."""
    if "<!--" not in text:
        return text

    def blanked(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n") if found["closed"] else found[0]

    lines = text.split("\n")
    blocks = (token.map for token in parse_blocks(text) if token.type in ("inline", "html_block"))
    for start, end in {(span[0], span[1]) for span in blocks if span}:
        block = "\n".join(lines[start:end])
        if "<!--" in block:
            lines[start:end] = re.sub(_CODE_SPAN_OR_COMMENT, blanked, block).split("\n")
    return "\n".join(lines)


def parse_blocks(text: str, links: dict[str, Any] | None = None) -> list["Token"]:
    """Parse Markdown down to its blocks. `links` is filled with its link definitions."""
    from markdown_it import MarkdownIt  # slow to import  # noqa: PLC0415

    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
    return parser.parse(text, links)


def _bare_heading(trail: dict[int, str], line: int) -> list[Section]:
    """Keep a heading with nothing under it, if it is long enough to be a rule and not a label."""
    own = trail[max(trail)] if trail else ""
    is_rule = len(own.split()) >= _RULE_WORDS
    return [Section(tuple(filter(None, trail.values())), own, line)] if is_rule else []


def _starts_block(token: "Token") -> bool:
    return token.level == 0 or (token.level == 1 and token.type == "list_item_open")


def _parts(
    lines: Sequence[str], bounds: list[int], headings: tuple[str, ...], heading_line: int
) -> Iterator[Section]:
    """Pack the blocks between `bounds` into as few parts as the length allows."""
    cuts, size = bounds[:1], 0
    # A line that ends in a colon introduces the block after it.
    allowed = [b for a, b in pairwise(bounds) if not "".join(lines[a:b]).rstrip().endswith(":")]
    for start, end in pairwise(sorted({bounds[0], *allowed, bounds[-1]})):
        length = sum(len(line) + 1 for line in lines[start:end] if line.strip())
        if size and size + length > SECTION_LENGTH:
            cuts.append(start)
            size = 0
        size += length
    part = 0
    for start, end in pairwise([*cuts, bounds[-1]]):
        used = [at for at in range(start, end) if lines[at].strip()]
        text = "\n".join(lines[used[0] : used[-1] + 1]).rstrip() if used else ""
        if text.strip("-*_ \n"):  # more than a horizontal rule
            part += 1
            line = heading_line if part == 1 and heading_line else used[0] + 1
            yield Section(tuple(filter(None, headings)), text, line, part)


def plain_heading(heading: str) -> str:
    """Return a heading's Markdown without its links and bold marks."""
    without_links = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", heading[: 4 * _HEADING_LENGTH])
    return one_line(without_links.replace("**", ""), _HEADING_LENGTH)
