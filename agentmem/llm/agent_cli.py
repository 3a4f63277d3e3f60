"""Run an agent's own CLI as the model, so that capture needs no key and no second provider."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from agentmem.adapters.events import INSIDE_AGENTMEM
from agentmem.adapters.headless import Headless
from agentmem.adapters.transcripts.events import ModelInfo
from agentmem.base.errors import TooLarge
from agentmem.base.files import make_private_dir, write_atomically
from agentmem.base.host import Host
from agentmem.base.http import quote
from agentmem.base.process import ProcessResult, run_process
from agentmem.llm.model import REPLY, ModelError

# A name can come from a transcript or an agent. It must not pass for a flag, or reach cmd.exe.
PLAIN_NAME = re.compile(r"(\w[\w.:/@+\[\]-]{0,200})?", re.ASCII)


class AgentCli(NamedTuple):
    """An agent's CLI at `path`, to be run with the provider and model in `using`."""

    host: Host
    headless: Headless
    path: str
    using: ModelInfo

    def complete(self, instructions: str, text: str, timeout: float) -> str:
        """Run the CLI on one request, and return its answer. Raise ModelError on any failure."""
        name = self.headless.program
        if not all(PLAIN_NAME.fullmatch(word) for word in self.using):
            raise ModelError(f"{name} was not run: its model has an odd name", "Set model.name.")
        result = self._run(f"{instructions}\n\n{text}\n", timeout)
        outcome = self.headless.read(result.stdout)
        if result.code != 0 or outcome.error:
            # Only the last line: Codex first echoes the whole request there.
            message = outcome.error or _last_line(result.stderr) or f"exit status {result.code}"
            raise ModelError(
                f"{name} failed: {quote(message)}", f"Check that `{name}` works and is logged in."
            )
        return outcome.answer

    def _run(self, request: str, timeout: float) -> ProcessResult:
        name = self.headless.program
        try:
            folder = self._working_folder()
            result = run_process(
                [self.path, *self.headless.arguments(self.host, self.using)],
                stdin=request,
                cwd=folder,
                env=self._environment(folder),
                timeout=timeout,
                output_limit=REPLY,
            )
        except OSError as error:
            raise ModelError(f"{name} could not be run: {error}", f"Reinstall {name}.") from None
        except TooLarge:
            hint = "Choose another model with `agentmem model`."
            raise ModelError(f"{name} printed more than {REPLY.label}", hint) from None
        if result.code is None:
            hint = "Try again, or raise the setting model.timeout_seconds."
            raise ModelError(f"{name} did not answer within {timeout:g} s", hint)
        return result

    def _working_folder(self) -> Path:
        """Create the folder that the CLI runs in, with the files that it needs.

        It is outside the project, whose config is untrusted. It is the same each time, because
        agents keep a record of every folder that they ran in.
        """
        folder = make_private_dir(self.host.cache_dir / "model" / self.headless.program)
        for name, content in self.headless.files.items():
            write_atomically(folder / name, content.encode())
        return folder

    def _environment(self, folder: Path) -> Mapping[str, str]:
        env = {**self.host.env, **self.headless.env, "PWD": str(folder), INSIDE_AGENTMEM: "1"}
        return {name: value for name, value in env.items() if value is not None}


def _last_line(text: str) -> str:
    """Return the last line with a letter in it, skipping brackets that close some JSON."""
    return next((line for line in reversed(text.split("\n")) if re.search("[A-Za-z]", line)), "")
