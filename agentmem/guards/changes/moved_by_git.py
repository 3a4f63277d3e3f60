"""Tell which changed files only moved with HEAD, as in a checkout, a pull or a merge."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from agentmem.base.host import Host
from agentmem.guards.changes.head import Position, position
from agentmem.guards.changes.snapshot import MISSING, Snapshot, digest_of
from agentmem.project.git import GitError, git_bytes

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
                found = _Repository(host, root).moved(start, end, inside, forced=forced)
                moved.update(prefix + name for name in found)
    return moved


class _Repository:
    def __init__(self, host: Host, root: Path) -> None:
        self._host = host
        self._root = root

    def moved(
        self, start: Position, end: Position, old_digests: Mapping[str, str], *, forced: bool
    ) -> set[str]:
        followed: set[str] = set()
        authored: set[str] = set()
        steps = list(self._steps(end["moves"] - start["moves"]))
        for old, new, is_authored in steps[:_MAX_STEPS]:
            names = self._differing(old, new) if old else set(old_digests)
            (authored if is_authored else followed).update(names.intersection(old_digests))
        followed -= authored
        if followed:
            followed -= self._differing("HEAD")
        if followed and forced and steps[0][0]:
            followed -= set(self._uncommitted(steps[0][0], {n: old_digests[n] for n in followed}))
        # A merge that stops at a conflict, or is given up, changes files before HEAD moves.
        for commit in set(start["incoming"]) ^ set(end["incoming"]):
            followed |= self._differing("HEAD", commit) | self._differing(f"{commit}^", commit)
        return followed.intersection(old_digests)

    def _steps(self, moves: int) -> Iterator[tuple[str, str, bool]]:
        """Yield HEAD's last moves in order: from, to, and whether by making commits.

        Moves of one kind that follow each other, as in a rebase, are joined.
        """
        if moves < 1:
            return
        log = self._git("log", "-g", f"-{moves + 1}", "--format=%H %gs", "HEAD", "--")
        entries = [line.partition(" ") for line in os.fsdecode(log).split("\n") if line][::-1]
        old = entries.pop(0)[0] if len(entries) > moves else ""
        for is_authored, run in groupby(entries, lambda entry: entry[2].startswith(_AUTHORING)):
            new = list(run)[-1][0]
            yield old, new, is_authored
            old = new

    def _differing(self, *commits: str) -> set[str]:
        """Return the files that differ between two commits, or between one and the disk."""
        names = self._git("diff", "--name-only", "--no-renames", "-z", *commits, "--")
        return set(os.fsdecode(names).split("\0"))

    def _uncommitted(self, commit: str, digests: Mapping[str, str]) -> Iterator[str]:
        """Yield the files whose digest is not that of their contents in the commit."""
        names = [name for name, digest in digests.items() if digest and "\n" not in name]
        asked = os.fsencode("".join(f"{commit}:{name}\n" for name in names))
        output = io.BytesIO(self._git("cat-file", "--batch", stdin=asked))
        for name in names:
            size, committed = output.readline().split()[-1], {MISSING}
            if size.isdigit():
                data = output.read(int(size) + 1)[:-1]
                committed = {digest_of(data), digest_of(data.replace(b"\n", b"\r\n"))}
            if digests[name] not in committed:
                yield name

    def _git(self, *args: str, stdin: bytes = b"") -> bytes:
        return git_bytes(self._host, self._root, *args, stdin=stdin, timeout=3)
