"""Running a wired hook the way its agent would."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from agentmem.adapters.command_lines import ShellName
from agentmem.base.limits import MIB
from agentmem.base.text import one_line


class ProcessResult(NamedTuple):
    code: int | None  # None: it was stopped at the time limit
    stdout: str
    stderr: str
    seconds: float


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
    started = time.monotonic()
    # Files, not pipes: a broken hook may print without end, or leave a child holding them.
    with TemporaryFile() as out, TemporaryFile() as err:
        try:
            child = subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        except OSError as error:
            return ProcessResult(127, "", error.strerror or str(error), 0)
        try:
            with suppress(subprocess.TimeoutExpired):
                child.communicate(stdin.encode(), timeout=limit)
        finally:
            if (code := child.poll()) is None:
                _kill(child)
        return ProcessResult(code, _read(out), _read(err), time.monotonic() - started)


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MIB).decode("utf-8", "replace")


def cause_in(stderr: str) -> str:
    """Our own errors say so. A traceback or a shell names the cause last."""
    lines = stderr.strip().split("\n")
    ours = (line.removeprefix("error: ") for line in lines if line.startswith("error: "))
    return one_line(next(ours, lines[-1]), 200)


def _kill(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        child.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()
