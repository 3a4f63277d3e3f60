"""Which symbols a task is about: the best of the best files, and their neighbours."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from agentmem.codeindex.graph.walk import Graph
from agentmem.codeindex.index.reader import IndexReader
from agentmem.codeindex.index.tokenizer import words
from agentmem.codeindex.parse.outline import FILE, VALUE_KINDS, Located, Symbol, outside_symbols
from agentmem.codeindex.search.query import Task
from agentmem.codeindex.search.rank_files import file_signals, score

MOST_CANDIDATES = 60
_FILES = 12
_PER_FILE = 6
# What falls this far behind the best file, or below this share of its file's best, is noise.
_FILE_MARGIN = 7.0
_SYMBOL_SHARE = 0.4
# The graph is asked about the best symbol of this many files.
_SEEDS = 2
_MOST_NEIGHBOURS = 4
# In the units of rank_files.WEIGHTS.
_BEST_SYMBOL = 0.8
_NEIGHBOUR_FILE = 0.3
_NEIGHBOUR_GAP = 4.0
# Against a symbol whose text has every word of the task, which scores about 1.
_NAME, _DOC, _CONTAINER, _EXACT_NAME, _HINTED, _NEIGHBOUR = 1.5, 0.3, 0.3, 0.5, 10.0, 0.2
_EXPORTED, _MINOR = 1.1, 0.6


class Candidate(NamedTuple):
    located: Located
    score: float
    # How much of the task each matching line says, by line number.
    lines: dict[int, float]


def rank(view: IndexReader, task: Task) -> list[Candidate]:
    """Best file first, and within a file its best symbol first. Ties fall to path and line."""
    scores = {path: score(signals) for path, signals in file_signals(view, task).items()}
    found = {path: list(symbols_for(view, task, path)) for path in _best_first(scores)[:_FILES]}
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
            least = min(candidates[0].score, 1) * _SYMBOL_SHARE
            ranked += [c for c in candidates[:_PER_FILE] if c.score >= least]
    return ranked[:MOST_CANDIDATES]


def _best_first(scores: dict[str, float]) -> list[str]:
    # Rounded, since the last digits depend on the order in which files entered the index.
    return sorted(scores, key=lambda path: (-round(scores[path], 6), path))


def symbols_for(view: IndexReader, task: Task, path: str) -> Iterator[Candidate]:
    """The file's symbols that match. At least one, which may stand for the file itself."""
    text = view.words(path)
    length = text.count("\n") + 1
    symbols = [*view.symbols(path), outside_symbols(1, length)]
    owners = [len(symbols) - 1] * (length + 2)
    for place, symbol in enumerate(symbols[:-1]):
        first, stop = symbol.doc_line, symbol.end_line + 1
        owners[first:stop] = [place] * (stop - first)

    counts: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    lines: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for word, weight in task.weights.items():
        for line in _lines_with(word, text):
            counts[owners[line]][word] += 1
            lines[owners[line]][line] += weight
    hinted = {found.symbol for found in task.hinted_symbols if found.path == path}
    places = {*counts, *(n for n, symbol in enumerate(symbols) if hinted and symbol in hinted)}
    if not places:  # its path or a hint matched
        places = {n for n, s in enumerate(symbols[:-1]) if not s.container} or {len(symbols) - 1}
    for place in sorted(places):
        symbol = symbols[place]
        value = _symbol_score(task, symbol, counts[place]) + _HINTED * (symbol in hinted)
        yield Candidate(Located(path, symbol), value, lines[place])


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
    usual = 0.5 + min(symbol.end_line - symbol.start_line, 200) / 40
    value = sum(task.weights[word] * n / (n + usual) for word, n in counts.items())
    value += _NAME * share(symbol.name) + _DOC * share(symbol.doc)
    value += _CONTAINER * share(symbol.container)
    value *= 1 + _EXACT_NAME * (symbol.name in task.names)
    is_minor = symbol.is_long_class or symbol.kind in (*VALUE_KINDS, "declaration", FILE)
    return (value + 0.001) * (_EXPORTED if symbol.exported else 1) * (_MINOR if is_minor else 1)


def _add_neighbours(
    view: IndexReader, found: dict[str, list[Candidate]], scores: dict[str, float]
) -> None:
    """Raise what the best symbols call or are called by, and add callees that no word matched."""
    graph = Graph(view)
    files = _best_first(scores)
    seeds = [(max(found[path], key=lambda c: c.score), scores[path]) for path in files[:_SEEDS]]
    raised = set(files[:_SEEDS])
    for seed, seed_score in seeds:
        located = seed.located
        if located.symbol.kind == FILE:
            continue
        edges = [e for e in graph.callees(located, quickly=True) if e.certain]
        edges.sort(key=lambda edge: -seed.lines.get(edge.line, 0.0))
        edges = edges[:_MOST_NEIGHBOURS]
        for path in set(files) & set(view.mentioning(located.symbol.name)):
            edges += [e for e in graph.callers_in(path, located, located.symbol.name) if e.certain]
        for near in {edge.found for edge in edges if edge.found.symbol.kind != FILE}:
            if near.path not in scores:
                scores[near.path] = seed_score - _NEIGHBOUR_GAP
            elif near.path not in raised:
                scores[near.path] += _NEIGHBOUR_FILE
            raised.add(near.path)
            _raise(found.setdefault(near.path, []), near, _NEIGHBOUR * min(seed.score, 1))


def _raise(candidates: list[Candidate], near: Located, amount: float) -> None:
    for place, candidate in enumerate(candidates):
        if candidate.located == near:
            candidates[place] = candidate._replace(score=candidate.score + amount)
            return
    candidates.append(Candidate(near, amount, {}))
