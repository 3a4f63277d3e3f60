"""Follow a file's renames through git's index and history."""

import os
import time
from pathlib import Path

from agentmem.base.host import Host
from agentmem.base.text import printable
from agentmem.project.git import GitError, git, git_bytes

_RENAMES = ("-M", "--diff-filter=R", "--name-status", "-z", "--no-ext-diff", "--no-textconv")
_MAX_RENAMES = 5
_RECENT_COMMITS = 1000
_MAX_SECONDS = 2


def follow_renames(host: Host, root: Path, paths: list[str]) -> dict[str, str]:
    """Return the present path of each of these that was renamed in the index or a recent commit."""
    deadline = time.monotonic() + _MAX_SECONDS
    # Most paths that are missing were never in git, so one search rules them out together.
    deleted = ("--no-renames", "--diff-filter=D", "--name-only", "-z", "--")
    deleted_here = (*deleted, *(f":(literal){path}" for path in paths))
    try:
        commits = git_bytes(host, root, "rev-list", f"-{_RECENT_COMMITS}", "HEAD", timeout=2)
        history = ("diff-tree", "--stdin", "-r", "--no-commit-id", *deleted_here)
        gone = git_bytes(host, root, *history, stdin=commits, timeout=2)
        gone += git_bytes(host, root, "diff", "--cached", *deleted_here, timeout=2)
    except GitError:
        return {}
    names = "\0" + os.fsdecode(gone)
    return {
        path: new
        for path in paths
        if (f"\0{path}\0" in names or f"\0{path}/" in names)
        and time.monotonic() < deadline
        and (new := follow_rename(host, root, path))
    }


def follow_rename(host: Host, root: Path, path: str) -> str:
    """Return the present path of a file or folder that was renamed, perhaps repeatedly, if any."""
    try:
        staged = _renames(host, root, "diff", "--cached", *_RENAMES)
        for _ in range(_MAX_RENAMES):
            path = _new_path(staged, path) or _committed_rename(host, root, path)
            if not path or os.path.lexists(root / path):
                return printable(path)
    except GitError:  # no git, or no commit yet: the file is simply gone
        pass
    return ""


def _committed_rename(host: Host, root: Path, path: str) -> str:
    last = ("log", "-1", "--format=%H", "--no-renames", "--diff-filter=D")
    commit = git(host, root, *last, "--", f":(literal){path}", timeout=3)
    if not commit:
        return ""
    renames = _renames(host, root, "diff-tree", "-r", "--no-commit-id", *_RENAMES, commit)
    return _new_path(renames, path)


def _new_path(renames: dict[str, str], path: str) -> str:
    """Return where a file went, or where a folder did if all of its renamed files went together."""
    folders = {
        new.removesuffix(rest) if new.endswith(rest := old[len(path) :]) else ""
        for old, new in renames.items()
        if old.startswith(f"{path}/")
    }
    return renames.get(path) or (folders.pop() if len(folders) == 1 else "")


def _renames(host: Host, root: Path, *args: str) -> dict[str, str]:
    fields = git(host, root, *args, timeout=3).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=False))
