"""Run tree-sitter, with a limit on the time that one file can take."""

import time
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import tree_sitter

from agentmem.codeindex.parse.languages import Language

Captures = dict[str, list[tree_sitter.Node]]

# Ordinary code takes a tenth of this. Error recovery in a hostile file could take hours.
_SECONDS_PER_BYTE = 4e-6
_MIN_SECONDS = 0.5
_CHUNK = 64 * 1024


class ParsedSource(NamedTuple):
    """What a language's query matched in one file."""

    # Each with the number of its pattern in the query.
    matches: list[tuple[int, Captures]]
    has_errors: bool


def parse(language: Language, source: bytes) -> ParsedSource:
    """What the language's query matches in `source`; nothing, if that takes too long."""
    grammar, query = _load(language)
    timed_out = _deadline(_MIN_SECONDS + len(source) * _SECONDS_PER_BYTE)
    try:
        # Only a source that is read through a function can be interrupted.
        tree = tree_sitter.Parser(grammar).parse(
            lambda offset, _: source[offset : offset + _CHUNK], progress_callback=timed_out
        )
    except ValueError:
        return ParsedSource([], has_errors=True)
    matches = tree_sitter.QueryCursor(query).matches(tree.root_node, progress_callback=timed_out)
    if timed_out():
        return ParsedSource([], has_errors=True)
    return ParsedSource(matches, tree.root_node.has_error)


@cache
def _load(language: Language) -> tuple[tree_sitter.Language, tree_sitter.Query]:
    module, function = language.grammar.split(":")
    grammar = tree_sitter.Language(getattr(import_module(module), function)())
    folder = Path(__file__).with_name("queries")
    text = "\n".join((folder / f"{name}.scm").read_text("utf-8") for name in language.queries)
    return grammar, tree_sitter.Query(grammar, text)


def _deadline(seconds: float) -> Callable[..., bool]:
    """Return a function that tells whether `seconds` of CPU time have passed."""
    # CPU time, so that a busy machine indexes the same symbols as an idle one. That clock is
    # slow to read, and cannot have run out before the wall clock has.
    wall, cpu = time.monotonic() + seconds, time.thread_time() + seconds
    return lambda *_: time.monotonic() > wall and time.thread_time() > cpu
