"""Adding to and removing from `{…}` and `[…]`, which JSON, TOML and YAML all have."""

import re
from typing import NamedTuple

from agentmem.installer.editors.lines import (
    indent_at,
    insert_lines,
    line_end,
    remove_lines,
    skip,
    starts_line,
)

HASH_COMMENT = re.compile(r"[ \t]*(?:#[^\r\n]*)?")
HASH_GAP = re.compile(r"(?:[ \t\r\n]+|#[^\r\n]*)*")


class Member(NamedTuple):
    """The offsets of one key and value, or of one list item."""

    key: str | int
    start: int  # of its key, if it has one
    value: int
    end: int
    comma: int | None


class Brackets(NamedTuple):
    """The offsets of a bracketed table or list, and its members."""

    open: int
    close: int
    members: list[Member]

    def find(self, key: str | int) -> Member:
        """Return the member with this key. Of duplicates it is the last, which parsers keep."""
        return next(member for member in reversed(self.members) if member.key == key)


class Layout(NamedTuple):
    """How a file is formatted, so that added members match."""

    comments: re.Pattern[str]  # spaces and comments, up to the end of a line
    unit: str = "  "  # one level of indentation
    space: str = " "  # after a comma


def add_member(text: str, brackets: Brackets, layout: Layout, inline: str, lines: list[str]) -> str:
    """Add a last member: as `lines` if its neighbour ends a line, or else `inline`."""
    last = brackets.members[-1] if brackets.members else None
    if last is None:
        after = brackets.open + len(text[brackets.open : brackets.close].rstrip())
    else:
        after = last.end if last.comma is None else last.comma + 1
    trailing = "," if last and last.comma is not None else ""

    stop = skip(layout.comments, text, after)
    if text.startswith(("\n", "\r"), stop):
        if last and starts_line(text, last.start):
            indent = indent_at(text, last.start)
        else:
            indent = indent_at(text, brackets.open) + layout.unit
        *above, final = (indent + line for line in lines)
        text = insert_lines(text, stop, [*above, final + trailing])
    else:
        text = text[:after] + (layout.space if last else "") + inline + trailing + text[after:]
    return text[:after] + "," + text[after:] if last and not trailing else text


def remove_member(text: str, brackets: Brackets, key: str | int) -> str:
    """Take out a member and one comma. Comments beside it stay."""
    member = brackets.find(key)
    index = brackets.members.index(member)
    if member.comma is not None:
        text = text[: member.comma] + text[member.comma + 1 :]

    rest = text[member.end : line_end(text, member.end)]
    if starts_line(text, member.start) and not rest.strip():
        text = remove_lines(text, member.start, member.end)
    elif index == 0 and member.comma is None:
        text = text[: member.start] + text[member.end :]
    elif index == 0 or starts_line(text, member.start):
        text = text[: member.start] + text[member.end + len(rest) - len(rest.lstrip()) :]
    else:
        text = text[: member.start].removesuffix(" ") + text[member.end :]

    comma = brackets.members[index - 1].comma if index and member.comma is None else None
    return text if comma is None else text[:comma] + text[comma + 1 :]
