"""Rank symbols for a task: the best ones in the best files, and their callers and callees."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from agentmem.codeindex.graph.walk import Graph
from agentmem.codeindex.index.reader import IndexReader
from agentmem.codeindex.index.tokenizer import words
from agentmem.codeindex.parse.outline import FILE, VALUE_KINDS, Located, Symbol, file_level_symbol
from agentmem.codeindex.search.query import Task
from agentmem.codeindex.search.rank_files import file_signals, score

MAX_CANDIDATES = 60
_MAX_FILES = 12
_MAX_PER_FILE = 6
# Drop a file this far behind the best file, and a symbol below this share of its file's best.
_FILE_MARGIN = 7.0
_SYMBOL_SHARE = 0.4
# Neighbours are looked up for the best symbol of this many files.
_SEED_FILES = 2
_MAX_NEIGHBOURS = 4
# In the units of rank_files.WEIGHTS.
_BEST_SYMBOL = 0.8
_NEIGHBOUR_FILE = 0.3
_NEIGHBOUR_GAP = 4.0
# Weights. For scale, a symbol whose text has every word of the task scores about 1.
_NAME, _DOC, _CONTAINER, _EXACT_NAME, _HINTED, _NEIGHBOUR = 1.5, 0.3, 0.3, 0.5, 10.0, 0.2
_EXPORTED, _MINOR = 1.1, 0.6


class Candidate(NamedTuple):
    """A symbol that may go into the answer."""

    located: Located
    score: float
    # The total weight of the task's words on each matching line, by line number.
    lines: dict[int, float]


def rank(view: IndexReader, task: Task) -> list[Candidate]:
    """Return candidates by file, best first, and best first within a file.

    Ties are broken by path and line.
    """
    scores = {path: score(signals) for path, signals in file_signals(view, task).items()}
    found = {path: list(symbols_for(view, task, path)) for path in _best_first(scores)[:_MAX_FILES]}
    scores = {
        path: scores[path] + _BEST_SYMBOL * min(max(c.score for c in candidates), 2)
        for path, candidates in found.items()
    }
    _add_neighbours(view, found, scores)

    ranked: list[Candidate] = []
    # Measured from the best score that no hint raised: a hint adds files, and pushes none out.
    best = max((v for path, v in scores.items() if path not in task.hinted_files), default=0.0)
    for path in _best_first(scores):
        if scores[path] >= best - _FILE_MARGIN:
            candidates = sorted(found[path], key=lambda c: (-c.score, c.located.symbol.start_line))
            threshold = min(candidates[0].score, 1) * _SYMBOL_SHARE
            ranked += [c for c in candidates[:_MAX_PER_FILE] if c.score >= threshold]
    return ranked[:MAX_CANDIDATES]


def _best_first(scores: dict[str, float]) -> list[str]:
    # Rounded, since the last digits depend on the order in which files entered the index.
    return sorted(scores, key=lambda path: (-round(scores[path], 6), path))


def symbols_for(view: IndexReader, task: Task, path: str) -> Iterator[Candidate]:
    """Yield the file's matching symbols: at least one, if only a placeholder for the file."""
    text = view.words(path)
    length = text.count("\n") + 1
    symbols = [*view.symbols(path), file_level_symbol(1, length)]
    owners = [len(symbols) - 1] * (length + 2)
    for position, symbol in enumerate(symbols[:-1]):
        first, stop = symbol.doc_line, symbol.end_line + 1
        owners[first:stop] = [position] * (stop - first)

    counts: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    lines: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for word, weight in task.weights.items():
        for line in _lines_with(word, text):
            counts[owners[line]][word] += 1
            lines[owners[line]][line] += weight
    hinted = {found.symbol for found in task.hinted_symbols if found.path == path}
    positions = {*counts, *(n for n, symbol in enumerate(symbols) if hinted and symbol in hinted)}
    if not positions:  # its path or a hint matched
        positions = {n for n, s in enumerate(symbols[:-1]) if not s.container} or {len(symbols) - 1}
    for position in sorted(positions):
        symbol = symbols[position]
        value = _symbol_score(task, symbol, counts[position])
        if symbol in hinted:
            value += _HINTED
        yield Candidate(Located(path, symbol), value, lines[position])


def _lines_with(word: str, text: str) -> Iterator[int]:
    line, start = 1, 0
    while (found := text.find(f" {word} ", start)) >= 0:
        line += text.count("\n", start, found)
        yield line
        start = text.find("\n", found)
        if start < 0:
            return


def _symbol_score(task: Task, symbol: Symbol, counts: dict[str, int]) -> float:
    def share(text: str) -> float:
        return sum(task.weights.get(word, 0.0) for word in words(text)) if text else 0.0

    # BM25's saturation, with a symbol of 20 lines as the usual length.
    length_norm = 0.5 + min(symbol.end_line - symbol.start_line, 200) / 40
    value = sum(task.weights[word] * n / (n + length_norm) for word, n in counts.items())
    value += _NAME * share(symbol.name) + _DOC * share(symbol.doc)
    value += _CONTAINER * share(symbol.container)
    if symbol.name in task.names:
        value *= 1 + _EXACT_NAME
    is_minor = symbol.is_long_class or symbol.kind in (*VALUE_KINDS, "declaration", FILE)
    return (value + 0.001) * (_EXPORTED if symbol.exported else 1) * (_MINOR if is_minor else 1)


def _add_neighbours(
    view: IndexReader, found: dict[str, list[Candidate]], scores: dict[str, float]
) -> None:
    """Boost the best symbols' callers and callees, and add callees that no word matched."""
    graph = Graph(view)
    files = _best_first(scores)
    seeds = [
        (max(found[path], key=lambda c: c.score), scores[path]) for path in files[:_SEED_FILES]
    ]
    boosted = set(files[:_SEED_FILES])
    for seed, seed_score in seeds:
        located = seed.located
        if located.symbol.kind == FILE:
            continue
        edges = [e for e in graph.callees(located, quickly=True) if e.certain]
        edges.sort(key=lambda edge: -seed.lines.get(edge.line, 0.0))
        edges = edges[:_MAX_NEIGHBOURS]
        for path in set(files) & set(view.files_mentioning(located.symbol.name)):
            edges += [e for e in graph.callers_in(path, located, located.symbol.name) if e.certain]
        for neighbour in {edge.found for edge in edges if edge.found.symbol.kind != FILE}:
            if neighbour.path not in scores:
                scores[neighbour.path] = seed_score - _NEIGHBOUR_GAP
            elif neighbour.path not in boosted:
                scores[neighbour.path] += _NEIGHBOUR_FILE
            boosted.add(neighbour.path)
            _boost(found.setdefault(neighbour.path, []), neighbour, _NEIGHBOUR * min(seed.score, 1))


def _boost(candidates: list[Candidate], neighbour: Located, amount: float) -> None:
    for position, candidate in enumerate(candidates):
        if candidate.located == neighbour:
            candidates[position] = candidate._replace(score=candidate.score + amount)
            return
    candidates.append(Candidate(neighbour, amount, {}))
