"""Run OpenCode against a scripted model. Config in a variable beats all but the managed files."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from agentmem.adapters.agents.opencode.settings import managed_folder
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.driver import DUMMY_KEY, SCRIPTED, BaseDriver, Launch, LiveSession, Turn
from agentmem.adapters.places import ConfigFile

_ROUTING_POLICIES = ("enabled_providers", "disabled_providers", "small_model")


class Driver(BaseDriver):
    def refusals(self) -> Iterator[str]:
        usual = managed_folder(self.host)
        managed = self.host.path_from("OPENCODE_TEST_MANAGED_CONFIG_DIR") or usual
        for name in ("opencode.json", "opencode.jsonc"):
            file = ConfigFile(managed / name, "jsonc")
            yield from (self.setting(file, k) for k in _ROUTING_POLICIES if k in self.read(file))
            if self.read(file).get("share") == "auto":
                yield self.setting(file, "share")
        if self.host.env.get("OPENCODE_CONFIG_CONTENT"):
            yield "OPENCODE_CONFIG_CONTENT holds settings of yours, and doctor needs that variable"
        yield from self.macos_profiles("ai.opencode.managed")

    def config(self, url: str, provider: str = SCRIPTED) -> dict[str, Any]:
        """Return the settings that make the model its only one."""
        definition = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY},
            "models": {SCRIPTED: {}},
        }
        return {
            "provider": {provider: definition},
            "enabled_providers": [provider],
            **dict.fromkeys(("model", "small_model"), f"{provider}/{SCRIPTED}"),
            "share": "disabled",
            "snapshot": False,
        }

    def variables(self, url: str) -> dict[str, str]:
        return {
            "npm_config_offline": "true",  # or it waits 70 s to fetch its plugin library
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
        }

    def headless(self, prompt: str) -> list[str]:
        return ["run", "--title", NAME, prompt]

    def launch(self, session: LiveSession) -> Launch:
        config = self.config(session.url)
        env = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_AUTH_CONTENT": "{}",  # in place of the person's logins
            "OPENCODE_DB": ":memory:",
        }
        # --auto answers the questions about the script's calls. An "allow" would lift denials too.
        return Launch([*self.headless(session.prompt), "--model", config["model"], "--auto"], env)

    def write_file(self, name: str, content: str) -> Turn:
        return Turn(tool="write", input={"filePath": self.path(name), "content": content})

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Turn:
        return Turn(tool=f"{NAME}_{tool}", input=arguments)
