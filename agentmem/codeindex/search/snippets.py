"""Fit ranked symbols into a token budget."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from agentmem.base.secrets import redact, without_private_keys
from agentmem.base.settings import ADR, CODE_MAX_FILE_BYTES
from agentmem.codeindex.parse.outline import FILE, Located, file_level_symbol
from agentmem.codeindex.parse.source import normalised, read_source, tokens_in
from agentmem.codeindex.search.rank_symbols import Candidate
from agentmem.rules.decisions import read_record
from agentmem.rules.kinds import classify
from agentmem.store.context.markup import escape_tags
from agentmem.store.store import Store

_MAX_LINE_LENGTH = 240
_CONTEXT_LINES = 2
_COMMENT_LINES = 6
_GAP = "…"
# With less room than this a snippet could show little but its heading.
_MIN_TOKENS = 30


class Snippet(NamedTuple):
    """The lines of one symbol that an answer shows."""

    located: Located
    # The lines that are shown, by number.
    lines: dict[int, str]
    # For a part of a decision record that is not in force, its status.
    status: str = ""

    @property
    def text(self) -> str:
        """The snippet for a model.

        Lines are numbered, so that they can be cited and code cannot pass for agentmem's own text.
        """
        title = heading(self.located) + (f" ({self.status})" if self.status else "")
        return escape_tags("\n".join([title, *self._render(_numbered)]))

    def to_json(self) -> dict[str, Any]:
        return {**self.located.to_json(), "snippet": "\n".join(self._render(lambda _, line: line))}

    def _render(self, format_line: Callable[[int, str], str]) -> list[str]:
        shown, expected = [], self.located.symbol.start_line
        for number in sorted(self.lines):
            if number > expected:
                shown.append(_GAP)
            shown.append(format_line(number, self.lines[number]))
            expected = number + 1
        if expected <= self.located.symbol.end_line:
            shown.append(_GAP)
        return shown


def heading(located: Located) -> str:
    """Return the line above a snippet: path, line range, kind and name."""
    symbol = located.symbol
    place = f"{located.path}:{symbol.start_line}-{symbol.end_line}"
    return place if symbol.kind == FILE else f"{place} {symbol.kind} {symbol.qualified}"


def line_reader(store: Store) -> Callable[[str], list[str]]:
    """Return a function that gives the lines of a project file, reading each file once."""
    root, limit = store.project.root, store.settings.get(CODE_MAX_FILE_BYTES)

    @cache
    def lines_of(path: str) -> list[str]:
        text = normalised(read_source(os.path.join(root, path), limit)[1])
        # The secret filter cannot tell a key from some of its lines.
        return without_private_keys(text).removesuffix("\n").split("\n")

    return lines_of


def pack(
    candidates: Sequence[Candidate],
    lines_of: Callable[[str], list[str]],
    budget: int,
    file_budget: int,
) -> list[Snippet]:
    """Snippets in the candidates' order, where no line is shown twice."""
    packed: list[Snippet] = []
    for path, group in groupby(candidates, key=lambda candidate: candidate.located.path):
        if budget < _MIN_TOKENS:
            break
        room, shown = min(budget, file_budget), set[int]()
        *others, last = group
        for candidate in (*others, last):
            # A long symbol leaves some room for the next.
            share = room if candidate is last else max(room * 2 // 3, min(room, 4 * _MIN_TOKENS))
            if snippet := make_snippet(candidate, lines_of(path), share, shown):
                packed.append(snippet)
                shown.update(snippet.lines)
                cost = tokens_in(snippet.text + "\n\n")
                room, budget = room - cost, budget - cost
    return packed


def make_snippet(
    candidate: Candidate, lines: list[str], room: int, shown: set[int]
) -> Snippet | None:
    """Make a snippet of at most `room` tokens, without the lines in `shown`.

    It has the whole symbol if that fits, or else its first lines and those that match best.
    """
    located = candidate.located
    symbol = located.symbol
    span = range(symbol.doc_line, min(symbol.end_line, len(lines)) + 1)
    if room < _MIN_TOKENS or not span or (symbol.kind != FILE and symbol.start_line in shown):
        return None

    status = _record_status(located.path, lines)
    room -= tokens_in(f"{heading(located)}{status and f' ({status})'}\n{_GAP}\n\n")
    chosen: dict[int, str] = {}
    for number in _lines_by_priority(candidate, lines, span):
        if number in span and number not in shown and number not in chosen:
            line = lines[number - 1].rstrip()
            if len(line) > _MAX_LINE_LENGTH:
                line = redact(line[: 20 * _MAX_LINE_LENGTH])[:_MAX_LINE_LENGTH] + _GAP
            gap = "" if number - 1 in chosen else f"{_GAP}\n"
            room -= tokens_in(escape_tags(f"{gap}{_numbered(number, line)}\n"))
            if room < 0:
                break
            chosen[number] = line
    if not any(chosen.values()):
        return None
    if symbol.kind == FILE:
        located = located._replace(symbol=file_level_symbol(min(chosen), max(chosen)))
    return Snippet(located, chosen, status)


def _record_status(path: str, lines: list[str]) -> str:
    """Return what a reader of a few lines must know, if the file is a decision record."""
    source = classify(path)
    record = read_record(path, "\n".join(lines)) if source and source.source == ADR else None
    status = record and (record.status.ended or record.status.caveat.lower())
    return f"decision record: {status}" if status else ""


def _lines_by_priority(candidate: Candidate, lines: list[str], span: range) -> list[int]:
    """Line numbers, those most worth showing first."""
    symbol = candidate.located.symbol
    hits = sorted(candidate.lines, key=lambda line: (-candidate.lines[line], line))[:12]
    steps = (0, *(sign * n for n in range(1, _CONTEXT_LINES + 1) for sign in (1, -1)))
    around = [line + step for line in hits for step in steps]
    if symbol.kind == FILE:
        return around or list(span[:20])
    body = range(symbol.start_line, span.stop)
    name_line = next((n for n in body[:20] if symbol.name in lines[n - 1]), symbol.start_line)
    rest = body[: name_line - body.start + 4] if symbol.is_long_class else body
    comment = span[: symbol.start_line - span.start]
    matching = [line for line in around if line in body or (line in comment and line in hits[:2])]
    return [name_line, *matching, *rest[:1000], *comment[:_COMMENT_LINES]]


def _numbered(number: int, line: str) -> str:
    return f"{number}|{line}"
