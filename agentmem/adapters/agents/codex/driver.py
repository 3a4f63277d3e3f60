"""Run Codex CLI against a scripted model. `-c` beats every config file but the managed ones."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from agentmem.adapters.agents.codex import FOLDER
from agentmem.adapters.agents.codex.settings import system_file
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.driver import (
    DUMMY_KEY,
    SCRIPTED,
    SERVER_WAIT_MS,
    BaseDriver,
    Launch,
    LiveSession,
    Turn,
)
from agentmem.adapters.places import ConfigFile

_ROUTING_POLICIES = ("model_provider", "allowed_model_providers", "profile", "config_server")


class Driver(BaseDriver):
    provider_variables = ("OPENAI_", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_EXEC_SERVER")

    def refusals(self) -> Iterator[str]:
        files = [system_file(self.host, n) for n in ("requirements.toml", "managed_config.toml")]
        for file in (*files, ConfigFile(FOLDER.home(self.host) / "managed_config.toml", "toml")):
            yield from (self.setting(file, k) for k in _ROUTING_POLICIES if k in self.read(file))
        if (FOLDER.home(self.host) / "cloud-config-bundle-cache.json").exists():
            yield "your organisation's policy comes from its server, and may choose the provider"
        yield from self.macos_profiles("com.openai.codex")

    def config(self, url: str) -> dict[str, str | int | bool]:
        """Return the settings that point it at the model, by dotted key. It has no variable."""
        provider = f"model_providers.{SCRIPTED}"
        return {
            "model_provider": SCRIPTED,
            f"{provider}.name": SCRIPTED,
            f"{provider}.base_url": f"{url}/v1",
            f"{provider}.wire_api": "responses",
            f"{provider}.experimental_bearer_token": DUMMY_KEY,
            f"{provider}.stream_max_retries": 0,
            "mcp_optional_startup_grace_ms": SERVER_WAIT_MS,
            "analytics.enabled": False,
            "check_for_update_on_startup": False,
        }

    def headless(self, prompt: str) -> list[str]:
        return ["exec", prompt]

    def launch(self, session: LiveSession) -> Launch:
        # With `memories` on, it would summarise the person's earlier sessions with our model.
        config = {**self.config(session.url), "features.memories": False}
        # Nothing needs approval: hooks run before the sandbox, and our search is read-only.
        arguments = [*self.headless(session.prompt), "--ephemeral", "--sandbox", "read-only"]
        for key, value in config.items():  # without quotes, which cmd.exe would mangle
            arguments += ["-c", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
        return Launch(arguments)

    def write_file(self, name: str, content: str) -> Turn:
        patch = f"*** Begin Patch\n*** Add File: {name}\n+{content}\n*** End Patch"
        in_shell = Turn(tool="exec_command", input={"cmd": f"echo {content} > {name}"})
        return in_script(
            "apply_patch", patch, Turn(tool="apply_patch", input=patch, otherwise=in_shell)
        )

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Turn:
        direct = Turn(tool=tool, input=arguments, namespace=f"mcp__{NAME}")
        return in_script(f"mcp__{NAME}__{tool}", arguments, direct)


def in_script(tool: str, argument: object, direct: Turn) -> Turn:
    """Return a call for its newer models, which reach every tool through JavaScript."""
    code = f"text(await tools.{tool}({json.dumps(argument)}))"
    return Turn(tool="exec", input=code, otherwise=direct)
