"""Running a wired hook the way its agent would."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentmem.adapters.command_lines import ShellName
from agentmem.base.process import ProcessResult, run_process
from agentmem.base.text import one_line


def through_shell(shell: ShellName, line: str) -> Sequence[str] | str | None:
    """What runs `line`. None if this machine has no such shell."""
    if sys.platform != "win32":
        return ["/bin/sh", "-c", line] if shell == "sh" else None
    if shell == "cmd":
        return f'cmd /d /s /c "{line}"'
    if shell == "powershell":
        return ["powershell", "-NoProfile", "-NonInteractive", "-Command", line]
    git = shutil.which("git")  # the `bash` on PATH is often WSL's
    bash = Path(git).parents[1] / "bin" / "bash.exe" if git else None
    return [str(bash), "-c", line] if bash and bash.exists() else None


def run(
    command: Sequence[str] | str, stdin: str, cwd: Path, env: Mapping[str, str], limit: float
) -> ProcessResult:
    """Run a hook. One that cannot start gives exit code 127, as it would in a shell."""
    try:
        return run_process(command, stdin=stdin, cwd=cwd, env=env, timeout=limit)
    except OSError as error:
        return ProcessResult(127, "", error.strerror or str(error), 0)


def cause_in(stderr: str) -> str:
    """Our own errors say so. A traceback or a shell names the cause last."""
    lines = stderr.strip().split("\n")
    ours = (line.removeprefix("error: ") for line in lines if line.startswith("error: "))
    return one_line(next(ours, lines[-1]), 200)
