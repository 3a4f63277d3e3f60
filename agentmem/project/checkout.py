"""Find a git checkout, and ask git for its branch and remote.

Answers are cached on the `stat` of the files they come from, so that a hook starts no process
while nothing has changed.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import AgentmemError
from agentmem.base.files import write_atomically
from agentmem.base.host import Host
from agentmem.base.text import short_hash
from agentmem.project.remotes import without_credentials

_TIMEOUT_SECONDS = 10


class Checkout(NamedTuple):
    """A working tree, and the folders that hold its repository."""

    root: Path
    git_dir: Path  # this worktree's own
    common_dir: Path  # shared by all worktrees

    @property
    def main_root(self) -> Path:
        """The root of the main worktree."""
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    def branch(self, host: Host | None = None) -> str:
        """Return the current branch, or "" when HEAD is detached."""
        # A reftable repository keeps its real HEAD in the tables.
        sources = [self.git_dir / "HEAD", self.git_dir / "reftable" / "tables.list"]
        return _cached(host or Host.current(), sources, self._query_branch)

    def origin(self, host: Host | None = None) -> str:
        """Return the URL of the remote `origin` without credentials, or "" if there is none."""
        return _cached(host or Host.current(), [self.common_dir / "config"], self._query_origin)

    def _query_branch(self, host: Host) -> str:
        return _query(host, self.git_dir, "branch", "--show-current")

    def _query_origin(self, host: Host) -> str:
        # Not `git remote get-url`: includes and insteadOf rules would change the project's id.
        file = self.common_dir / "config"
        listing = _query(host, None, "config", f"--file={file}", "--no-includes", "--list", "-z")
        for item in listing.split("\0"):
            key, _, url = item.partition("\n")
            if key.lower() == "remote.origin.url":
                return without_credentials(url.replace("\\", "/")) if "://" in url else url
        return ""


def find_checkout(start: Path) -> Checkout | None:
    """Return the nearest checkout at or above `start`."""
    for folder in (start, *start.parents):
        if checkout := checkout_at(folder):
            return checkout
    return None


def checkout_at(folder: Path) -> Checkout | None:
    """Return the checkout whose root is `folder`, if it is one."""
    git_dir = folder / ".git"
    if os.path.isfile(git_dir):  # a worktree or a submodule
        git_dir = Path(
            os.path.normpath(folder / _read_pointer(git_dir).removeprefix("gitdir:").strip())
        )
    if not os.path.isfile(git_dir / "HEAD"):
        return None
    common_dir = Path(os.path.normpath(git_dir / _read_pointer(git_dir / "commondir")))
    return Checkout(folder, git_dir, common_dir)


def _read_pointer(path: Path) -> str:
    """Read a file that holds a folder's path. These say which files the cache must watch."""
    try:
        return path.read_bytes().decode("utf-8-sig", "surrogateescape").strip()
    except OSError:
        return ""


def _query(host: Host, git_dir: Path | None, *args: str) -> str:
    """Run a git command that only reads files, on `git_dir` or outside any repository.

    Naming the repository also works when another user owns it, as in a container. That is safe
    only for commands that run no program from its config, so add none that does.
    """
    from agentmem.project.git import git  # imports subprocess, which is slow

    env = {
        "GIT_DIR": str(git_dir or os.devnull),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    return git(host, Path(os.path.abspath(os.sep)), *args, timeout=_TIMEOUT_SECONDS, env=env)


def _cached(host: Host, sources: list[Path], query: Callable[[Host], str]) -> str:
    """Return `query`'s answer, running it only if one of `sources` has changed.

    When git is missing or fails, return its last answer, or "" if it never gave one.
    """
    if not os.path.isfile(sources[0]):  # git would hang on a pipe
        return ""
    path = host.cache_dir / "git" / f"{short_hash(str(sources[0]))}.json"
    stamps = [_stamp(source) for source in sources]
    try:
        cached_stamps, answer = json.loads(path.read_bytes())
    except (OSError, ValueError, TypeError):
        cached_stamps, answer = None, ""
    if cached_stamps != stamps:
        with suppress(AgentmemError, OSError):
            answer = query(host)
            # Looking at a project, as a dry run does, must not be what creates our folders.
            if host.cache_dir.is_dir():
                write_atomically(path, json.dumps([stamps, answer]).encode(), mode=0o600)
    return str(answer)


def _stamp(path: Path) -> list[int]:
    try:
        info = os.stat(path)
    except OSError:
        return []
    return [info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns]
