"""A block of ours between two marker lines, in a Markdown file that belongs to the person."""

import re
from typing import NamedTuple

from agentmem.base.errors import Invalid
from agentmem.base.markers import MARKER_NAME, MARKER_OPENING, marker_line
from agentmem.installer.editors.lines import (
    append_lines,
    newline_of,
    position,
    remove_lines,
    split_lines,
)
from agentmem.installer.editors.syntax import Span

# A code fence, or a marker of any block of ours, alone on its line.
_FENCE_OR_MARKER = re.compile(
    r"(?<![^\r\n])[ \t]*(?:(?P<fence>`{3,}|~{3,})(?P<info>[^\r\n]*)"
    rf"|<!--[ \t]*(?P<name>{MARKER_NAME})[ \t]*-->[ \t]*(?![^\r\n]))"
)


class MarkedBlock(NamedTuple):
    """Reads, writes and removes the block between the `start` and `end` markers."""

    file: str  # as errors show it
    start: str
    end: str

    def read(self, text: str) -> list[str] | None:
        """The lines between the markers, or None if there is no block."""
        spans = self._spans(text)
        return split_lines(text[slice(*spans[0])])[1:-1] if spans else None

    def write(self, text: str, body: str) -> str:
        """`text` with one block that holds `body`: where the first one was, or else at the end."""
        inside = split_lines(re.sub(MARKER_OPENING, "&lt;!--", body))  # no markers
        lines = [self.start, *inside, self.end]
        spans = self._spans(text)
        if not spans:
            text = append_lines(text, lines, apart=True)
        elif self.read(text := _without(text, spans[1:])) != inside:
            text = text[: spans[0][0]] + newline_of(text).join(lines) + text[spans[0][1] :]
        if len([m for m in _markers(text) if self._is_mine(m)]) != 2:
            raise Invalid(
                f"{self.file} has a code fence that is never closed",
                "Close it, then try again.",
                code="unparsable",
            )
        return text

    def remove(self, text: str) -> str:
        return _without(text, self._spans(text))

    def _is_mine(self, marker: re.Match[str]) -> bool:
        return marker_line(marker["name"]) in (self.start, self.end)

    def _spans(self, text: str) -> list[Span]:
        spans, start = [], None
        for marker in filter(self._is_mine, _markers(text)):
            if (marker["side"] == "start") != (start is None):
                raise self._unpaired(text, marker.start() if start is None else start)
            if start is not None:
                spans.append((start, marker.end()))
            start = marker.start() if start is None else None
        if start is not None:
            raise self._unpaired(text, start)
        return spans

    def _unpaired(self, text: str, at: int) -> Invalid:
        return Invalid(
            f"{self.file}, {position(text, at)}: this marker has lost its partner",
            f"Put {self.start} and {self.end} around the block, or delete the marker.",
            code="unparsable",
        )


def _markers(text: str) -> list[re.Match[str]]:
    """The markers, apart from examples in the person's closed code fences."""
    markers: list[re.Match[str]] = []
    fence, before_fence, in_block = "", 0, False
    for found in _FENCE_OR_MARKER.finditer(text):
        if found["name"]:
            markers.append(found)
            in_block = found["side"] == "start" and not fence
        elif in_block:
            continue
        elif not fence and "`" not in found["info"]:
            fence, before_fence = found["fence"], len(markers)
        elif fence and found["fence"].startswith(fence) and not found["info"].strip():
            fence = ""
            del markers[before_fence:]
    return markers


def _without(text: str, spans: list[Span]) -> str:
    for start, end in reversed(spans):
        text = remove_lines(text, start, end, apart=True)
    return text
