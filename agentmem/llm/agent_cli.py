"""An agent's own CLI as the model, so that capture needs no key and no second provider."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from agentmem.adapters.events import INSIDE_AGENTMEM
from agentmem.adapters.headless import Headless
from agentmem.adapters.transcripts.events import ModelInfo
from agentmem.base.files import make_private_dir, write_atomically
from agentmem.base.host import Host
from agentmem.base.http import quote
from agentmem.llm.model import REPLY, ModelError

# A name can come from a transcript or an agent. It must not pass for a flag, or reach cmd.exe.
PLAIN_NAME = re.compile(r"(\w[\w.:/@+\[\]-]{0,200})?", re.ASCII)


class AgentCli(NamedTuple):
    host: Host
    headless: Headless
    path: str
    using: ModelInfo

    def complete(self, instructions: str, text: str, timeout: float) -> str:
        name = self.headless.program
        if not all(PLAIN_NAME.fullmatch(word) for word in self.using):
            raise ModelError(f"{name} was not run: its model has an odd name", "Set model.name.")
        try:
            with _stops_as_interrupts():
                status, output, complaint = self._run(f"{instructions}\n\n{text}\n", timeout)
        except OSError as error:
            raise ModelError(f"{name} could not be run: {error}", f"Reinstall {name}.") from None
        outcome = self.headless.read(output)
        if status != 0 or outcome.error:
            # Only the last line: Codex first echoes the whole request there.
            said = outcome.error or _last_line(complaint) or f"exit status {status}"
            raise ModelError(
                f"{name} failed: {quote(said)}", f"Check that `{name}` works and is logged in."
            )
        return outcome.answer

    def _run(self, request: str, timeout: float) -> tuple[int, str, str]:
        folder = self._working_folder()
        # Files, not pipes: a pipe stays open for as long as any grandchild holds it.
        with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
            stdin.write(request.encode("utf-8", "replace"))
            stdin.seek(0)
            process = subprocess.Popen(
                [self.path, *self.headless.arguments(self.host, self.using)],
                cwd=folder,
                env=self._environment(folder),
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            try:
                self._wait(process, (stdout, stderr), timeout)
            finally:
                _end_with_children(process, self.host)
            return process.returncode, _text_of(stdout), _text_of(stderr)

    def _wait(
        self, process: "subprocess.Popen[bytes]", outputs: tuple[IO[bytes], ...], timeout: float
    ) -> None:
        name, deadline = self.headless.program, time.monotonic() + timeout
        while process.poll() is None:
            if any(os.fstat(file.fileno()).st_size > REPLY.most for file in outputs):
                hint = "Choose another model with `agentmem model`."
                raise ModelError(f"{name} printed more than {REPLY.spelled}", hint)
            if time.monotonic() > deadline:
                hint = "Try again, or raise the setting model.timeout_seconds."
                raise ModelError(f"{name} did not answer within {timeout:g} s", hint)
            time.sleep(0.02)

    def _working_folder(self) -> Path:
        """Outside the project, whose config is untrusted, and the same each time, because agents
        keep a record of every folder that they ran in."""
        folder = make_private_dir(self.host.cache_dir / "model" / self.headless.program)
        for name, content in self.headless.files.items():
            write_atomically(folder / name, content.encode())
        return folder

    def _environment(self, folder: Path) -> Mapping[str, str]:
        env = {**self.host.env, **self.headless.env, "PWD": str(folder), INSIDE_AGENTMEM: "1"}
        return {name: value for name, value in env.items() if value is not None}


@contextmanager
def _stops_as_interrupts() -> Iterator[None]:
    """A model runs in a session of its own, so it would outlive us if a signal simply killed us."""
    stops = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    in_main = threading.current_thread() is threading.main_thread()
    deadly = [each for each in stops if in_main and signal.getsignal(each) == signal.SIG_DFL]
    for each in deadly:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in deadly:
            signal.signal(each, signal.SIG_DFL)


def _end_with_children(process: "subprocess.Popen[bytes]", host: Host) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        taskkill = Path(host.env.get("SYSTEMROOT", r"C:\Windows"), "System32", "taskkill.exe")
        command = [str(taskkill), "/T", "/F", "/PID", str(process.pid)]
        subprocess.run(command, env=host.env, capture_output=True)
        process.kill()
    process.wait()


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(REPLY.most).decode("utf-8", "replace")


def _last_line(text: str) -> str:
    """The last line that holds a word, and not just the bracket that closes some JSON."""
    return next((line for line in reversed(text.split("\n")) if re.search("[A-Za-z]", line)), "")
