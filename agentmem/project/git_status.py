"""Ask git which files have uncommitted changes, and what was committed or stashed since."""

from collections.abc import Sequence
from pathlib import Path

from agentmem.base.host import Host
from agentmem.project.git import GitError, git

_LITERAL = {"GIT_LITERAL_PATHSPECS": "1"}
_TIMEOUT = 5  # a session's start may wait for these


def uncommitted_paths(host: Host, root: Path, paths: Sequence[str]) -> tuple[str, ...]:
    """Return the paths with uncommitted changes, or all of them if git cannot tell."""
    words = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *paths)
    try:
        listed = git(host, root, *words, env=_LITERAL, timeout=_TIMEOUT)
    except GitError:
        return tuple(paths)
    changed = {line[3:] for line in listed.split("\0")}
    return tuple(path for path in paths if path in changed)


def head_commit(host: Host, root: Path) -> str:
    """Return the id of the current commit, or "" before the first."""
    try:
        return git(host, root, "rev-parse", "--verify", "HEAD")
    except GitError:
        return ""


def committed_since(host: Host, root: Path, commit: str, paths: Sequence[str]) -> set[str]:
    """Return the paths that a commit after `commit` changed. "" stands before the first."""
    if commit and not commit.isalnum():  # it was read from a file, and must not pass for a flag
        return set()
    span = f"{commit}..HEAD" if commit else "HEAD"
    words = ("log", "--format=", "--name-only", "-z", "--no-renames", span, "--", *paths)
    try:
        return set(git(host, root, *words, env=_LITERAL, timeout=_TIMEOUT).split("\0"))
    except GitError:
        return set()


def has_stash_since(host: Host, root: Path, since: float) -> bool:
    """Whether the stash holds work that was put there at or after this time."""
    try:
        times = git(host, root, "stash", "list", "--format=%ct", timeout=_TIMEOUT).split()
    except GitError:
        return False
    return any(each.isdigit() and int(each) >= int(since) for each in times)
