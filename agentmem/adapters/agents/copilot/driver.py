"""Run Copilot CLI against a scripted model. In offline mode it does not log in to GitHub."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agentmem.adapters.agents.copilot import FOLDER
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.driver import (
    DUMMY_KEY,
    SCRIPTED,
    SEARCH_TOOL,
    BaseDriver,
    Launch,
    LiveSession,
    Turn,
)


class Driver(BaseDriver):
    provider_variables = ("COPILOT_PROVIDER", "COPILOT_API_URL", "COPILOT_GITHUB_TOKEN")

    def refusals(self) -> Iterator[str]:
        providers = FOLDER.home(self.host) / "providers.json"  # not opened, since it holds keys
        if providers.exists():
            yield f"{self.host.display(providers)} may choose the provider"

    def variables(self, url: str) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": SCRIPTED,
        }

    def headless(self, prompt: str) -> list[str]:
        return ["-p", prompt, "--silent"]

    def launch(self, session: LiveSession) -> Launch:
        arguments = [*self.headless(session.prompt), "--model", SCRIPTED]
        arguments += ["--session-id", session.id, "--log-dir", str(session.folder)]
        arguments += ["--allow-tool", f"write({session.file})", f"{NAME}({SEARCH_TOOL})"]
        return Launch(arguments)

    def history(self, session: LiveSession) -> list[Path]:
        return [FOLDER.home(self.host) / "session-state" / session.id]

    def write_file(self, name: str, content: str) -> Turn:
        return Turn(tool="create", input={"path": self.path(name), "file_text": content})

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Turn:
        return Turn(tool=f"{NAME}-{tool}", input=arguments)
