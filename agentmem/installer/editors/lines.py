"""Adding and removing whole lines, whatever the line ends are.

New lines go in as "line end, then text" at the end of a line, and come out the same way. So a
file keeps its last line end, or its lack of one, with nothing to remember.
"""

import re
from collections.abc import Sequence

_NEWLINE = re.compile(r"\r\n|\n|\r")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_INDENT = re.compile(r"[ \t]*")


def skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    """The offset after whatever `pattern` matches at `at`."""
    found = pattern.match(text, at)
    return found.end() if found else at


def newline_of(text: str) -> str:
    found = _NEWLINE.search(text)
    return found.group() if found else "\n"


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, only at the line ends that config formats know."""
    lines = _NEWLINE.split(text)
    return lines if lines[-1] else lines[:-1]


def line_start(text: str, at: int) -> int:
    return max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1


def line_end(text: str, at: int) -> int:
    return skip(_REST_OF_LINE, text, at)


def indent_at(text: str, at: int) -> str:
    start = line_start(text, at)
    return text[start : skip(_INDENT, text, start)]


def starts_line(text: str, at: int) -> bool:
    return skip(_INDENT, text, line_start(text, at)) >= at


def position(text: str, at: int) -> str:
    start = line_start(text, at)
    ends = text.count("\n", 0, start) or text.count("\r", 0, start)
    return f"line {ends + 1}, column {at - start + 1}"


def insert_lines(text: str, at: int, lines: Sequence[str]) -> str:
    """Put `lines` below the line that holds `at`."""
    end, newline = line_end(text, at), newline_of(text)
    return text[:end] + "".join(newline + line for line in lines) + text[end:]


def append_lines(text: str, lines: Sequence[str], *, apart: bool = False) -> str:
    """Put `lines` at the end; `apart` leaves an empty line above them."""
    if not text:
        return "".join(line + "\n" for line in lines)
    return insert_lines(text, _before_newline(text, len(text)), ["", *lines] if apart else lines)


def remove_lines(text: str, start: int, end: int, *, apart: bool = False) -> str:
    """Take out the lines from `start` to `end`; with `apart`, an empty line above them too."""
    start, end = line_start(text, start), line_end(text, end)
    if start == 0:
        return text[skip(_NEWLINE, text, end) :]
    start = _before_newline(text, start)
    return text[: _before_newline(text, start) if apart else start] + text[end:]


def _before_newline(text: str, at: int) -> int:
    if text.endswith("\r\n", 0, at):
        return at - 2
    return at - 1 if text.endswith(("\n", "\r"), 0, at) else at
