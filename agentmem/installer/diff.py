"""Build the diff of an edit.

It is made from our entries, never from the lines of the person's file: those hold other servers'
tokens, and in a minified file they are all one line.
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import unified_diff
from typing import Any

from agentmem.adapters.command_lines import parse_hook, parse_server
from agentmem.base.jsondata import texts_in
from agentmem.base.text import count, decode
from agentmem.installer.editors.document import MISSING, ConfigDocument
from agentmem.installer.editors.lines import split_lines
from agentmem.installer.editors.syntax import KeyPath
from agentmem.installer.pending_files import Change, Hunk, PendingFile

_WIDTH = 74
_MASK = "…"


def value_hunk(file: PendingFile, path: KeyPath, old: Any, new: Any, ours: Any) -> Hunk:
    """Diff one value. Text that is not in `ours`, the entry as we write it, is masked."""
    known = set(texts_in(ours))
    return masked_hunk(file, path, old, new, lambda value: _masked(value, known))


def masked_hunk(
    file: PendingFile, path: KeyPath, old: Any, new: Any, mask: Callable[[Any], Any]
) -> Hunk:
    """Diff one value, showing only what `mask` gives for it."""
    lines = [
        f"{sign} {line}"
        for sign, value in (("-", old), ("+", new))
        if value is not MISSING
        for line in _formatted(file, path, mask(value))
    ]
    where = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
    return Hunk(where[1:], lines)


def text_hunk(where: str, old: Sequence[str], new: Sequence[str]) -> Hunk:
    changed = list(unified_diff(old, new, n=0))[2:]
    return Hunk(where, [f"{line[0]} {line[1:]}".rstrip() for line in changed if line[0] != "@"])


def own_file_hunk(old: Sequence[str], new: Sequence[str]) -> Hunk:
    """Diff a managed file. Removed lines are only counted, since one may hold a token."""
    lines = text_hunk("", old, new).lines
    added = [line for line in lines if line[0] == "+"]
    removed = len(lines) - len(added)
    return Hunk("", [f"- {_MASK} {count(removed, 'line')}", *added] if removed else added)


def line_counts(change: Change) -> tuple[int, int]:
    """Return how many lines a file gains and loses. Its hunks are laid out more compactly."""
    if change.is_link:
        return 0, 0
    old, new = (Counter(split_lines(decode(data or b""))) for data in (change.before, change.after))
    return (new - old).total(), (old - new).total()


def _masked(value: Any, known: set[str]) -> Any:
    if call := parse_server(value):
        known = known | {call.program}
    if isinstance(value, dict):
        return {key: _masked(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, known) for item in value]
    if isinstance(value, str):
        call = parse_hook(value)
        return value if value in known or (call and len(call.words) <= 3) else _MASK
    is_small = isinstance(value, int | float) and abs(value) < 1_000_000
    return value if is_small or value is None else _MASK


def _formatted(file: PendingFile, path: KeyPath, value: Any) -> list[str]:
    syntax = file.config.syntax if file.config else "jsonc"
    if syntax == "jsonc" or isinstance(path[-1], int):
        return _wrapped(value)
    alone = ConfigDocument(file.name, syntax, "")
    alone.put(path if syntax == "toml" and isinstance(value, dict) else path[-1:], value)
    return split_lines(alone.text)


def _wrapped(value: Any) -> list[str]:
    """Format a value as JSON, broken after commas to fit a terminal."""
    first, *pieces = json.dumps(value, ensure_ascii=False, separators=(",\n", ": ")).split("\n")
    lines = [first]
    for piece in pieces:
        if len(lines[-1]) + len(piece) < _WIDTH:
            lines[-1] += " " + piece
        else:
            lines.append(" " + piece)
    return lines
