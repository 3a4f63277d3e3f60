"""Which files a task is about: a weighted sum of signals, each from 0 to about 1."""

import heapq
import math
import re
from collections import defaultdict

from agentmem.codeindex.languages import language_of
from agentmem.codeindex.source import is_prose
from agentmem.codeindex.task import Task, rarity_of
from agentmem.codeindex.view import File, View
from agentmem.codeindex.words import words

Signals = dict[str, float]

# Fitted to the history of public repositories, and rounded: see docs/code-index.md.
WEIGHTS = {
    "body": 1.5,  # the task's words in the file's text,
    "names": 1.0,  # in its symbols' names,
    "docs": 0.5,  # in their docs,
    "paths": 2.0,  # and in its path
    "file_name": 1.0,  # how much of the file's name the task says
    "scope": 2.3,  # its path has the words of the task's `fix(scope):`
    "evidence": 4.0,
    "defines": 1.0,  # it defines an identifier in the task
    "named": 3.0,  # the task names the file
    "hinted": 20.0,
    "similar_commits": 4.0,
    "churn": 0.2,
    "recency": 1.0,
    "size": 1.5,
    "test": -1.0,
    "test_wanted": 1.0,
    "prose": -4.5,
    "other_language": -4.5,
}
_SHORTLIST = 120
# The part of a word's worth that one mention earns.
_PRESENCE = 0.2
_TEST_PATH = re.compile(
    r"(?:^|[/._-])(?i:tests?|specs?|testdata|fixtures?|examples?|benchmarks?|benches)[/._-]"
    r"|[a-z](?:Tests?|Spec)[./]"
)
_TEST_WORDS = frozenset(words("test spec example benchmark bench fixture coverage flaky"))


def score(signals: Signals) -> float:
    return sum(WEIGHTS[name] * value for name, value in signals.items())


def file_signals(view: View, task: Task) -> dict[str, Signals]:
    """The signals of the files that match best, by path. A file that nothing matches has none."""
    columns = {field: _text_scores(view, task, field) for field in ("body", "names", "docs")}
    columns["evidence"] = {path: value * task.strength for path, value in columns["body"].items()}
    columns["paths"] = _path_scores(view, task)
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
            scale = (1 - _PRESENCE) / max(value for _, value in matches)
            for file, value in matches:
                scores[file] += weight * (_PRESENCE + value * scale)
    return {view.catalog.indexed[file].path: value for file, value in scores.items()}


def _path_scores(view: View, task: Task) -> dict[str, float]:
    """A word that is common in code can be rare in paths, so they have their own weights."""
    files = view.catalog.indexed
    scores: dict[int, float] = defaultdict(float)
    total = 0.0
    for word in dict.fromkeys([*task.words, *task.weights]):
        if having := view.having("paths", word):
            weight = rarity_of(len(having), len(files)) * view.history.rarity(word)
            total += weight
            for file in having:
                scores[file] += weight
    return {files[file].path: value / total for file, value in scores.items()}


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
    is_test = bool(_TEST_PATH.search(path))
    recency = view.history.recency.get(path, 0.0)
    return {
        "file_name": _share(words(path.rpartition("/")[2].partition(".")[0]), task.words),
        "scope": _share(task.scope, words(path)) if task.scope else 0.0,
        "churn": math.log1p(view.history.churn.get(path, 0.0)) / 4,
        "recency": recency / (recency + 1),
        "size": math.log1p(min(file.tokens, 20_000)) / 10,
        "test": is_test,
        "test_wanted": is_test and not _TEST_WORDS.isdisjoint(task.words),
        "prose": is_prose(path),
        "other_language": not is_prose(path) and language_of(path) is None,
    }


def _share(part: list[str], whole: list[str]) -> float:
    return sum(word in whole for word in part) / len(part) if part else 0.0
