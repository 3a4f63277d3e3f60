"""Follow a file's renames through git's index and history."""

import os
from pathlib import Path

from agentmem.base.host import Host
from agentmem.base.text import printable
from agentmem.project.git import GitError, git

_RENAMES = ("-M", "--diff-filter=R", "--name-status", "-z", "--no-ext-diff", "--no-textconv")
_MAX_RENAMES = 5


def follow_rename(host: Host, root: Path, path: str) -> str:
    """Return the present path of a file that was renamed, perhaps repeatedly, if any."""
    try:
        staged = _renames(host, root, "diff", "--cached", *_RENAMES)
        for _ in range(_MAX_RENAMES):
            path = staged.get(path) or _committed_rename(host, root, path)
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
    return _renames(host, root, "diff-tree", "-r", "--no-commit-id", *_RENAMES, commit).get(
        path, ""
    )


def _renames(host: Host, root: Path, *args: str) -> dict[str, str]:
    fields = git(host, root, *args, timeout=3).split("\0")
    return dict(zip(fields[1::3], fields[2::3], strict=False))
