"""Does `code context` find the file that a commit changed, given only the commit's subject?

    python -m benchmarks.code REPOSITORY... [--commits 60] [--skip 0]

Each subject is asked at the commit's parent, in a throwaway clone, so neither the change nor
any later history can be seen. The baseline is whole-file BM25 over the source files alone,
with the same splitting and stemming of identifiers.
"""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from agentmem.base.host import Host
from agentmem.codeindex.context import code_context
from agentmem.codeindex.index.tokenizer import tokenize, words
from agentmem.codeindex.parse.languages import language_of
from agentmem.codeindex.parse.source import normalised
from agentmem.codeindex.service import CodeProject
from agentmem.project.git.run import git
from agentmem.store.store import Store
from benchmarks.measure import throwaway_home

TARGET_POINTS = 15
COLUMNS = ("hit@1", "BM25 hit@1", "in budget", "BM25, as many files")


class Case(NamedTuple):
    parent: str
    subject: str
    changed: set[str]


def cases(host: Host) -> Iterator[Case]:
    """List the non-merge commits that edit or delete a source file, newest first."""
    log = git(host, host.cwd, "log", "--min-parents=1", "--no-merges", "--format=%H %P %s")
    for line in log.split("\n"):
        commit, parent, subject = line.split(" ", 2)
        diff = ("diff-tree", "-r", "-z", "--name-only", "--diff-filter=MD", parent, commit)
        changed = set(filter(language_of, git(host, host.cwd, *diff).split("\0")))
        if changed and subject.strip():
            yield Case(parent, subject, changed)


class Bm25:
    """Okapi BM25 with k1 = 1.2 and b = 0.75. Each version of a file is read once."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.counts: dict[str, Counter[str]] = {}

    def rank(self, task: str) -> list[str]:
        files = dict(self.source_files())
        lengths = {path: counts.total() for path, counts in files.items()}
        usual = sum(lengths.values()) / len(files) or 1
        scores: Counter[str] = Counter()
        for word in words(task):
            having = {path: counts[word] for path, counts in files.items() if word in counts}
            rarity = math.log(1 + (len(files) - len(having) + 0.5) / (len(having) + 0.5))
            for path, n in having.items():
                scores[path] += rarity * n * 2.2 / (n + 1.2 * (0.25 + 0.75 * lengths[path] / usual))
        return [path for path, _ in scores.most_common()]

    def source_files(self) -> Iterator[tuple[str, Counter[str]]]:
        for entry in git(self.host, self.host.cwd, "ls-files", "-s", "-z").split("\0"):
            about, _, path = entry.partition("\t")
            if about.startswith("100") and language_of(path):
                if about not in self.counts:
                    text = normalised((self.host.cwd / path).read_bytes())
                    self.counts[about] = Counter(tokenize(text).split())
                yield path, self.counts[about]


def visit(repository: Path, commits: int, skip: int) -> Iterator[tuple[Host, Case]]:
    """Each case, with a clone checked out at its parent."""
    with throwaway_home() as home:
        clone = home.root / "clone"
        home.git("clone", "-q", "--shared", "--no-checkout", repository.resolve(), clone)
        host = home.host._replace(cwd=clone)
        for case in reversed(list(islice(cases(host), skip, skip + commits))):
            git(host, clone, "checkout", "-q", "--force", "--detach", case.parent, timeout=600)
            yield host, case


def measure(repository: Path, commits: int, skip: int) -> list[tuple[bool, ...]]:
    """A row of COLUMNS for each commit."""
    rows, baseline = [], None
    for host, case in visit(repository, commits, skip):
        baseline = baseline or Bm25(host)
        with Store(host) as store:
            results = code_context(CodeProject(store), case.subject).data["results"]
        ours = list(dict.fromkeys(result["path"] for result in results))
        theirs = baseline.rank(case.subject)
        answers = (ours[:1], theirs[:1], ours, theirs[: len(ours)])
        rows.append(tuple(not case.changed.isdisjoint(paths) for paths in answers))
    return rows


def report(name: str, rows: list[tuple[bool, ...]]) -> float:
    """Print one line of the table. Returns the lead in hit@1, in points."""
    shares = [100 * sum(column) / len(rows) for column in zip(*rows, strict=True)]
    cells = " | ".join(f"{share:.0f}%" for share in shares)
    print(f"| {name} | {len(rows)} | {cells} | {shares[0] - shares[1]:+.1f} |", flush=True)
    return shares[0] - shares[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPOSITORY")
    parser.add_argument("--commits", type=int, default=60, help="how many to score in each")
    parser.add_argument("--skip", type=int, default=0, help="how many of the newest to pass over")
    args = parser.parse_args()

    print(f"| Repository | Commits | {' | '.join(COLUMNS)} | Lead in hit@1 |\n{'|---' * 7}|")
    everything = []
    for repository in args.repositories:
        rows = measure(repository, args.commits, args.skip)
        if not rows:
            parser.error(f"no commit of {repository} changes a source file")
        report(repository.resolve().name, rows)
        everything += rows
    met = report("All", everything) >= TARGET_POINTS
    print(f"\nTarget, a lead of {TARGET_POINTS} points: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
