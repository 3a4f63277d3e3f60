"""A git checkout, read from its `.git` files: faster than git, and works without it."""

import os
from pathlib import Path
from typing import NamedTuple


class Checkout(NamedTuple):
    root: Path
    git_dir: Path  # this worktree's own
    common_dir: Path  # shared by all worktrees

    @property
    def main_root(self) -> Path:
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    def branch(self) -> str:
        """The current branch, or nothing when HEAD is detached."""
        head = _read(self.git_dir / "HEAD")
        name = head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""
        return "" if name == ".invalid" else name  # reftable keeps a dummy in this file

    def origin(self) -> str:
        """The URL of the remote `origin`, or nothing."""
        in_origin = False
        for raw in _read(self.common_dir / "config").splitlines():
            line = raw.strip()
            if line.startswith("["):
                header, _, line = line[1:].partition("]")
                in_origin = header.lower().split() == ["remote", '"origin"']
            key, _, value = line.partition("=")
            if in_origin and key.strip().lower() == "url":
                return value.strip().strip('"').replace("\\\\", "\\")
        return ""


def find_checkout(start: Path) -> Checkout | None:
    """The nearest checkout at or above `start`."""
    for folder in (start, *start.parents):
        if checkout := checkout_at(folder):
            return checkout
    return None


def checkout_at(folder: Path) -> Checkout | None:
    git_dir = folder / ".git"
    if os.path.isfile(git_dir):  # a worktree or a submodule
        git_dir = Path(os.path.normpath(folder / _read(git_dir).removeprefix("gitdir:").strip()))
    if not os.path.isfile(git_dir / "HEAD"):
        return None
    common_dir = Path(os.path.normpath(git_dir / _read(git_dir / "commondir")))
    return Checkout(folder, git_dir, common_dir)


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig", "surrogateescape").strip()
    except OSError:
        return ""
