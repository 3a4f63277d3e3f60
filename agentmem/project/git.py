"""Running git. Hooks avoid it: `checkout.py` reads what they need from `.git` itself."""

import subprocess
from pathlib import Path

from agentmem.base.errors import AgentmemError
from agentmem.base.host import Host
from agentmem.base.text import one_line

# A repository's own config must not make our read-only questions run its programs.
_INERT = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
# Git sets these for its hooks. They describe the hook's repository, not the one that we name.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")


class GitError(AgentmemError):
    code = "git"


def git_bytes(
    host: Host,
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    timeout: float = 60,
    env: dict[str, str] | None = None,
) -> bytes:
    """The output of `git args…` run in `folder`, with `env` added. Never prompts."""
    program = host.which("git")
    if program is None:
        raise GitError("git is not on PATH", "Install git, then try again.", code="no_git")
    inherited = {k: v for k, v in host.env.items() if k not in _REPOSITORY_VARIABLES}
    try:
        done = subprocess.run(
            [program, *_INERT, *args],
            cwd=folder,
            env={**inherited, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
            input=stdin,
            capture_output=True,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git {args[0]} took more than {timeout:g} s", "Try again.") from None
    if done.returncode != 0:
        said = one_line(done.stderr.decode("utf-8", "replace"), 400)
        raise GitError(f"git {args[0]} failed: {said or f'exit {done.returncode}'}")
    return done.stdout


def git(
    host: Host, folder: Path, *args: str, timeout: float = 60, env: dict[str, str] | None = None
) -> str:
    """`git_bytes` as text, without the final newline."""
    output = git_bytes(host, folder, *args, timeout=timeout, env=env)
    return output.decode("utf-8", "surrogateescape").removesuffix("\n")
