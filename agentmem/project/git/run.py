"""Run git. Hooks seldom do, since `project/answer_cache.py` keeps the answers that they need."""

import os
from collections.abc import Mapping
from pathlib import Path

from agentmem.base.host import Host
from agentmem.base.text import one_line
from agentmem.project.git import GitError

# A repository's own config must not make our read-only commands run its programs.
_SAFE_CONFIG = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
# Git sets these for its hooks. They describe the hook's repository, not the one that we name.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")


def git_bytes(
    host: Host,
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    timeout: float = 60,
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Run `git args…` in `folder`, with `env` added, and return its output. Never prompts."""
    program = host.which("git")
    if program is None:
        raise GitError("git is not on PATH", "Install git, then try again.", code="no_git")
    import subprocess  # slow to import, and without git every hook comes this far  # noqa: PLC0415

    inherited = {k: v for k, v in host.env.items() if k not in _REPOSITORY_VARIABLES}
    try:
        done = subprocess.run(
            [program, *_SAFE_CONFIG, *args],
            cwd=folder,
            env={**inherited, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
            input=stdin,
            capture_output=True,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git {args[0]} took more than {timeout:g} s", "Try again.") from None
    if done.returncode != 0:
        message = one_line(done.stderr.decode("utf-8", "replace"), 400)
        error = GitError(f"git {args[0]} failed: {message or f'exit {done.returncode}'}")
        error.status = done.returncode
        raise error
    return done.stdout


def git(
    host: Host, folder: Path, *args: str, timeout: float = 60, env: Mapping[str, str] | None = None
) -> str:
    """Like `git_bytes`, but return text without the final newline."""
    output = git_bytes(host, folder, *args, timeout=timeout, env=env)
    return output.decode("utf-8", "surrogateescape").removesuffix("\n")


def read_repository(host: Host, git_dir: Path | None, *args: str, own_config: bool = False) -> str:
    """Run a git command that only reads files, on `git_dir` or outside any repository.

    Naming the repository also works when another user owns it, as in a container. That is safe
    only for commands that run no program from its config, so use it for none that does.
    The person's and the system's config are read only with `own_config`.
    """
    env = {"GIT_DIR": str(git_dir or os.devnull)}
    if not own_config:
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return git(host, Path(os.path.abspath(os.sep)), *args, timeout=10, env=env)
