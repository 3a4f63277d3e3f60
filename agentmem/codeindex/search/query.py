"""A task as the index sees it: weighted words, and the files and symbols that it names."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentmem.codeindex.graph.walk import definitions
from agentmem.codeindex.index.reader import IndexReader
from agentmem.codeindex.index.tokenizer import pairs, words
from agentmem.codeindex.parse.outline import Located

# A pasted log is a task too. These bound its cost; the rarest words are the ones kept.
_MOST_CHARACTERS = 8000
_MOST_READ = 120
_MOST_WORDS = 24
_MOST_MATCHES = 4000
_MOST_HINTS = 20
_STRONG = 16
_SMALL = 30
_SCOPE = re.compile(r"\w+\(([^)]{1,80})\)!?:|\[([^]]{1,80})\]|([\w./,-]{1,80}):\s")
_IDENTIFIER = re.compile(r"[^\W\d]\w+")
_PATH = re.compile(r"[\w./\\-]+")


class Task(NamedTuple):
    # Each word's share of the whole, by its rarity in the project.
    weights: dict[str, float]
    # The same by its rarity in paths, where a word that is common in code can be rare.
    path_weights: dict[str, float]
    # From 0 to 1: a few common words are weak evidence, however well a file matches them.
    strength: float
    words: list[str]
    # The words of a leading `fix(auth):`, `[Auth]` or `auth:`.
    scope: list[str]
    # Identifiers as they are written.
    names: list[str]
    # Files that the task's own text names.
    named_files: set[str]
    hinted_files: set[str]
    hinted_symbols: list[Located]
    # Hints that name no file, folder or symbol in the index.
    unknown_hints: list[str]


def read_task(view: IndexReader, text: str, hints: Sequence[str] = ()) -> Task:
    """A hint is a file, a folder or a symbol. Whatever it is, its words count too."""
    text, hints = text[:_MOST_CHARACTERS], [hint[:500] for hint in hints[:_MOST_HINTS]]
    said = words(" ".join([*hints, text]))[:_MOST_READ]
    symbols = {hint: definitions(view, hint) for hint in hints}
    files = {
        hint: {*(found.path for found in symbols[hint]), *_files_at(view, hint, folders=True)}
        for hint in hints
    }
    file_names = dict.fromkeys(word for word in _PATH.findall(text) if "." in word.strip("."))
    sought = list(dict.fromkeys([*said, *pairs(text)[:_MOST_WORDS]]))
    rarity = _rarity(view, sought, "body")
    scope = _SCOPE.match(text)
    return Task(
        weights=_as_shares(rarity),
        path_weights=_as_shares(_rarity(view, sought, "paths")),
        strength=min(sum(rarity.values()) / _STRONG, 1.0),
        words=said,
        scope=words("".join(scope.groups(""))) if scope else [],
        names=list(dict.fromkeys(_IDENTIFIER.findall(text)))[:_MOST_WORDS],
        named_files={p for name in [*file_names][:_MOST_HINTS] for p in _files_at(view, name)},
        hinted_files={path for paths in files.values() for path in paths},
        hinted_symbols=[found for each in symbols.values() for found in each],
        unknown_hints=[hint for hint, paths in files.items() if not paths and words(hint)],
    )


def _rarity(view: IndexReader, said: list[str], field: str) -> dict[str, float]:
    """BM25's inverse document frequency of the rarest words. A tiny project counts as small."""
    files = max(len(view.catalog.indexed), _SMALL)
    counts = {word: view.count_files(field, word) for word in said}
    rarity: dict[str, float] = {}
    matches = 0
    for word in sorted(filter(counts.get, said), key=counts.__getitem__)[:_MOST_WORDS]:
        having = counts[word]
        matches += having
        if rarity and matches > max(files, _MOST_MATCHES):
            break
        rarity[word] = math.log(1 + (files - having + 0.5) / (having + 0.5))
    return {word: value * view.history.rarity(word) for word, value in rarity.items()}


def _as_shares(rarity: dict[str, float]) -> dict[str, float]:
    total = sum(rarity.values())
    return {word: value / total for word, value in rarity.items()}


def _files_at(view: IndexReader, typed: str, *, folders: bool = False) -> Iterator[str]:
    typed = view.relative(typed).rstrip("./")
    ending, folder = f"/{typed}", f"{typed}/"
    for file in view.catalog.indexed.values():
        path = file.path
        if path == typed or path.endswith(ending) or (folders and path.startswith(folder)):
            yield path
