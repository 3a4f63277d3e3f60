"""Ranking signals from recent git history. Without git, the history is empty."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.base.host import Host
from agentmem.codeindex.index.tokenizer import words
from agentmem.project.git import GitError
from agentmem.project.git.repository import Repository

DEPTH = 1000
# A commit that touches more is a move or a reformat, so its files are ignored.
_MAX_COMMIT_FILES = 50
_PRIOR_COMMITS = 20  # smoothing: a few commits cannot show that a word is common
_HALF_LIFE = 10  # in commits, not days, so that a ranking does not change with the date
# A partial clone would otherwise fetch what it lacks, by whatever command its config names.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class Commit(NamedTuple):
    """A commit: the words of its subject, and the files that it changed."""

    id: str
    words: list[str]
    paths: list[str]


class History:
    """Recent commits, with how often (`churn`) and how lately (`recency`) each file changed."""

    def __init__(self, head: str = "", commits: Sequence[Commit] = ()) -> None:
        """`commits` come newest first."""
        self.head = head
        self.commits = commits
        self.churn: dict[str, float] = defaultdict(float)
        self.recency: dict[str, float] = defaultdict(float)
        self._by_word: dict[str, list[int]] = defaultdict(list)
        for age, commit in enumerate(commits):
            for path in commit.paths:
                share = len(commit.paths) ** -0.5
                self.churn[path] += share
                self.recency[path] += share * 0.5 ** (age / _HALF_LIFE)
            for word in commit.words:
                self._by_word[word].append(age)

    def rarity(self, word: str) -> float:
        """How rare `word` is in commit subjects, up to 1. Low for `fix`, `add` and the like."""
        commits = len(self.commits) + _PRIOR_COMMITS
        return math.log(1 + commits / (len(self._by_word.get(word, ())) + 1)) / math.log(
            1 + commits
        )

    def similar_commit_scores(self, task: Iterable[str]) -> dict[str, float]:
        """Score each file by the commits that changed it and share words with the task."""
        similarity: dict[int, float] = defaultdict(float)
        total = 0.0
        for word in task:
            rarity = self.rarity(word)
            total += rarity
            for age in self._by_word.get(word, ()):
                similarity[age] += rarity
        files: dict[str, float] = defaultdict(float)
        for age, shared in similarity.items():
            paths = self.commits[age].paths
            for path in paths:
                files[path] += (shared / total) ** 2 * len(paths) ** -0.5
        return files


def read_history(host: Host, root: Path, db: sqlite3.Connection, last: History) -> History:
    """The history at HEAD. Git is asked only about commits that `last` and the index lack."""
    repository = Repository(host, root, timeout=20, env=_OFFLINE)
    head = ""
    try:
        head = repository.commit()
        if head == last.head:
            return last
        ids = repository.recent_commits(DEPTH, merges=False)
        known = {commit.id: commit for commit in last.commits or _stored(db)}
        if missing := [commit for commit in ids if commit not in known]:
            for commit, subject, paths in repository.describe(missing):
                is_focused = len(paths) <= _MAX_COMMIT_FILES
                known[commit] = Commit(commit, words(subject[:500]), paths if is_focused else [])
    except (GitError, OSError):
        return History(head)
    history = History(head, [known[commit] for commit in ids if commit in known])
    if missing:
        _store(db, history.commits)
    return history


def _stored(db: sqlite3.Connection) -> list[Commit]:
    rows = db.execute("SELECT json FROM commits")
    return [Commit._make(commit) for (text,) in rows for commit in json.loads(text)]


def _store(db: sqlite3.Connection, commits: Sequence[Commit]) -> None:
    with suppress(sqlite3.OperationalError):  # locked or read-only: git is asked again next time
        db.execute("REPLACE INTO commits (rowid, json) VALUES (1, ?)", (json.dumps(commits),))
