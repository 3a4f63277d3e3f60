"""Whether a config file is one that other people get."""

from pathlib import Path

from agentmem.base.host import Host
from agentmem.installer.pending_files import real_path
from agentmem.project.git import GitError, git


def is_tracked(host: Host, path: Path) -> bool:
    """Return whether git tracks the file, in a project or behind a link into dotfiles."""
    real = real_path(path)
    if not (real.is_file() and any((folder / ".git").exists() for folder in real.parents)):
        return False
    try:
        return bool(git(host, real.parent, "ls-files", "--", f":(literal){real.name}"))
    except GitError:
        return True  # it is inside a repository, and git cannot say otherwise
