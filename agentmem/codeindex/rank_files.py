"""Which files a task is about: a weighted sum of signals, each from 0 to about 1."""

import heapq
import math
import re
from collections import defaultdict

from agentmem.codeindex.languages import language_of
from agentmem.codeindex.record import FIELDS
from agentmem.codeindex.source import is_prose
from agentmem.codeindex.task import Task
from agentmem.codeindex.view import File, View
from agentmem.codeindex.words import words

Signals = dict[str, float]

# Fitted to the history of public repositories, and rounded: see docs/code-index.md.
WEIGHTS = {
    "body": 6.0,  # the task's words in the file's text,
    "names": 1.0,  # in its symbols' names,
    "docs": 0.5,  # in their docs,
    "paths": 2.0,  # and in its path
    "file_name": 1.0,  # how much of the file's name the task says
    "defines": 1.0,  # it defines an identifier in the task
    "named": 3.0,  # the task names the file
    "hinted": 20.0,
    "similar_commits": 2.0,
    "churn": 1.0,
    "recency": 1.0,
    "size": 0.0,
    "test": -1.0,
    "test_wanted": 1.0,
    "prose": -4.0,
    "other_language": -3.0,
}
_SHORTLIST = 150
_TEST_PATH = re.compile(
    r"(?:^|[/._-])(?i:tests?|specs?|testdata|fixtures?|examples?|benchmarks?|benches)[/._-]"
    r"|[a-z](?:Tests?|Spec)[./]"
)
_TEST_WORDS = frozenset(words("test spec example benchmark bench fixture coverage flaky"))


def score(signals: Signals) -> float:
    return sum(WEIGHTS[name] * value for name, value in signals.items())


def file_signals(view: View, task: Task) -> dict[str, Signals]:
    """The signals of the files that match best, by path. A file that nothing matches has none."""
    columns = {field: _text_scores(view, task, field) for field in FIELDS}
    columns["defines"] = _defining(view, task)
    columns["named"] = dict.fromkeys(task.named_files, len(task.named_files or "1") ** -0.5)
    columns["hinted"] = dict.fromkeys(task.hinted_files, 1.0)
    totals: dict[str, float] = defaultdict(float)
    for name, column in columns.items():
        weight = WEIGHTS[name]
        for path, value in column.items():
            totals[path] += weight * value
    similar = view.history.changed_for(task.words)
    columns["similar_commits"] = {p: v / (v + 0.5) for p, v in similar.items() if p in totals}
    for path, value in columns["similar_commits"].items():
        totals[path] += WEIGHTS["similar_commits"] * value

    best = heapq.nsmallest(_SHORTLIST, ((-total, path) for path, total in totals.items()))
    return {
        path: {name: column.get(path, 0.0) for name, column in columns.items()}
        | _own_signals(view, task, view.catalog.by_path[path])
        for _, path in best
    }


def _text_scores(view: View, task: Task, field: str) -> dict[str, float]:
    scores: dict[int, float] = defaultdict(float)
    for word, weight in task.weights.items():
        if matches := view.matches(field, word):
            # SQLite's own idea of rarity is zero for a word in half the files. This divides it out.
            scale = weight / max(value for _, value in matches)
            for file, value in matches:
                scores[file] += value * scale
    return {view.catalog.indexed[file].path: value for file, value in scores.items()}


def _defining(view: View, task: Task) -> dict[str, float]:
    scores: dict[str, float] = {}
    for name in task.names:
        paths = view.defining(name)
        # `parse_url` is surely meant as a name; `parse` may be just a word.
        sureness = 1.0 if "_" in name or not name[1:].islower() else 0.3
        for path in paths:
            scores[path] = max(scores.get(path, 0.0), sureness / len(paths) ** 0.5)
    return scores


def _own_signals(view: View, task: Task, file: File) -> Signals:
    path = file.path
    stem = words(path.rpartition("/")[2].partition(".")[0])
    said = sum(word in task.words for word in stem)
    is_test = bool(_TEST_PATH.search(path))
    recency = view.history.recency.get(path, 0.0)
    return {
        "file_name": said / len(stem) if stem else 0.0,
        "churn": math.log1p(view.history.churn.get(path, 0.0)) / 4,
        "recency": recency / (recency + 1),
        "size": math.log1p(min(file.tokens, 20_000)) / 10,
        "test": is_test,
        "test_wanted": is_test and not _TEST_WORDS.isdisjoint(task.words),
        "prose": is_prose(path),
        "other_language": not is_prose(path) and language_of(path) is None,
    }
