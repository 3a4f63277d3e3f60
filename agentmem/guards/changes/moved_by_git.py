"""Tell which changed files only moved with HEAD, as in a checkout, a pull or a merge."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from agentmem.base.host import Host
from agentmem.guards.changes.head import Position, position
from agentmem.guards.changes.snapshot import MISSING, Snapshot, digest_of
from agentmem.project.git import GitError
from agentmem.project.git.repository import Repository

_MAX_STEPS = 6
# Reflog entries for commits whose changes come from the command, and not from history.
_AUTHORING = ("commit", "am:")


def moved_with_head(
    host: Host, before: Snapshot, old_digests: Mapping[str, str], *, forced: bool
) -> set[str]:
    """Return those of the changed files that only followed HEAD, in the project or a submodule.

    `forced` says that git was allowed to overwrite uncommitted edits, which is more than moving.
    """
    moved: set[str] = set()
    for folder, start in before["heads"].items():
        prefix = f"{folder}/" if folder else ""
        inside = {n.removeprefix(prefix): d for n, d in old_digests.items() if n.startswith(prefix)}
        root = Path(before["root"], folder)
        if inside and (end := position(host, root)) != start:
            with suppress(GitError):
                found = _moved(Repository(host, root), start, end, inside, forced=forced)
                moved.update(prefix + name for name in found)
    return moved


def _moved(
    git: Repository, start: Position, end: Position, digests: Mapping[str, str], *, forced: bool
) -> set[str]:
    followed: set[str] = set()
    authored: set[str] = set()
    steps = list(_steps(git, end["moves"] - start["moves"]))
    for old, new, is_authored in steps[:_MAX_STEPS]:
        names = digests.keys() & (git.differing(old, new) if old else digests)
        (authored if is_authored else followed).update(names)
    followed -= authored
    if followed:
        followed.difference_update(git.differing("HEAD"))
    if followed and forced and (first := steps[0][0]):
        followed -= set(_uncommitted(git, first, {name: digests[name] for name in followed}))
    # A merge that stops at a conflict, or is given up, changes files before HEAD moves.
    for commit in set(start["incoming"]) ^ set(end["incoming"]):
        followed.update(git.differing("HEAD", commit), git.differing(f"{commit}^", commit))
    return followed.intersection(digests)


def _steps(git: Repository, moves: int) -> Iterator[tuple[str, str, bool]]:
    """Yield HEAD's last moves in order: from, to, and whether by making commits.

    Moves of one kind that follow each other, as in a rebase, are joined.
    """
    entries = git.reflog(moves + 1) if moves > 0 else []
    old = entries.pop(0)[0] if entries and len(entries) > moves else ""
    for is_authored, run in groupby(entries, lambda entry: entry[1].startswith(_AUTHORING)):
        new = list(run)[-1][0]
        yield old, new, is_authored
        old = new


def _uncommitted(git: Repository, commit: str, digests: Mapping[str, str]) -> Iterator[str]:
    """Yield the files whose digest is not that of their contents in the commit."""
    names = [name for name, digest in digests.items() if digest and "\n" not in name]
    contents = git.contents([f"{commit}:{name}" for name in names])
    for name in names:
        committed = {MISSING}
        if (data := contents.get(f"{commit}:{name}")) is not None:
            committed = {digest_of(data), digest_of(data.replace(b"\n", b"\r\n"))}
        if digests[name] not in committed:
            yield name
