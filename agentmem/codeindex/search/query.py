"""Turn a task into a query: weighted words, and the files and symbols that it names."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentmem.codeindex.graph.walk import definitions
from agentmem.codeindex.index.reader import IndexReader
from agentmem.codeindex.index.tokenizer import pairs, words
from agentmem.codeindex.parse.outline import Located

# These limit the cost of a long task, such as a pasted log. The rarest words are kept.
_MAX_CHARACTERS = 8000
_MAX_WORDS_READ = 120
_MAX_WORDS = 24
_MAX_MATCHES = 4000
_MAX_HINTS = 20
_FULL_STRENGTH_IDF = 16
_MIN_FILE_COUNT = 30
_SCOPE = re.compile(r"\w+\(([^)]{1,80})\)!?:|\[([^]]{1,80})\]|([\w./,-]{1,80}):\s")
_IDENTIFIER = re.compile(r"[^\W\d]\w+")
_PATH = re.compile(r"[\w./\\-]+")


class Task(NamedTuple):
    """A task's text and hints, analysed against the index."""

    # Each word's weight, by its rarity in the project. The weights add up to 1.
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
    """Analyse a task. A hint is a file, a folder or a symbol, and its words count too."""
    text, hints = text[:_MAX_CHARACTERS], [hint[:500] for hint in hints[:_MAX_HINTS]]
    task_words = words(" ".join([*hints, text]))[:_MAX_WORDS_READ]
    symbols = {hint: definitions(view, hint) for hint in hints}
    files = {
        hint: {*(found.path for found in symbols[hint]), *_matching_files(view, hint, folders=True)}
        for hint in hints
    }
    file_names = dict.fromkeys(word for word in _PATH.findall(text) if "." in word.strip("."))
    terms = list(dict.fromkeys([*task_words, *pairs(text)[:_MAX_WORDS]]))
    rarity = _idf(view, terms, "body")
    scope = _SCOPE.match(text)
    return Task(
        weights=_normalise(rarity),
        path_weights=_normalise(_idf(view, terms, "paths")),
        strength=min(sum(rarity.values()) / _FULL_STRENGTH_IDF, 1.0),
        words=task_words,
        scope=words("".join(scope.groups(""))) if scope else [],
        names=list(dict.fromkeys(_IDENTIFIER.findall(text)))[:_MAX_WORDS],
        named_files={p for name in [*file_names][:_MAX_HINTS] for p in _matching_files(view, name)},
        hinted_files={path for paths in files.values() for path in paths},
        hinted_symbols=[found for each in symbols.values() for found in each],
        unknown_hints=[hint for hint, paths in files.items() if not paths and words(hint)],
    )


def _idf(view: IndexReader, task_words: list[str], field: str) -> dict[str, float]:
    """Return BM25's inverse document frequency for the rarest of the words.

    A project counts as having at least _MIN_FILE_COUNT files. Words that are common in commit
    subjects are weighted down.
    """
    files = max(len(view.catalog.indexed), _MIN_FILE_COUNT)
    counts = {word: view.count_files(field, word) for word in task_words}
    rarity: dict[str, float] = {}
    matches = 0
    for word in sorted(filter(counts.get, task_words), key=counts.__getitem__)[:_MAX_WORDS]:
        file_count = counts[word]
        matches += file_count
        if rarity and matches > max(files, _MAX_MATCHES):
            break
        rarity[word] = math.log(1 + (files - file_count + 0.5) / (file_count + 0.5))
    return {word: value * view.history.rarity(word) for word, value in rarity.items()}


def _normalise(rarity: dict[str, float]) -> dict[str, float]:
    total = sum(rarity.values())
    return {word: value / total for word, value in rarity.items()}


def _matching_files(view: IndexReader, typed: str, *, folders: bool = False) -> Iterator[str]:
    typed = view.relative(typed).rstrip("./")
    ending, folder = f"/{typed}", f"{typed}/"
    for file in view.catalog.indexed.values():
        path = file.path
        if path == typed or path.endswith(ending) or (folders and path.startswith(folder)):
            yield path
