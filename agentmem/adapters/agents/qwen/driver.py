"""Run Qwen Code against a scripted model.

Flags choose its main model. Its side models can have other providers, and only settings switch
them off, so it runs under a copy of the system settings with those switches added.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from agentmem.adapters.agents.qwen.settings import all_settings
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
from agentmem.base.jsondata import dicts_at, dig, dig_table

_SIDE_MODELS = ("fastModel", "compactionModel", "advisorModel", "visionModel", "modelFallbacks")
# These ask a model in the background. The last also commits and pushes.
_MEMORY_JOBS = (
    *("enableManagedAutoMemory", "enableManagedAutoDream", "enableAutoSkill"),
    "enableTeamMemorySync",
)


class Driver(BaseDriver):
    provider_variables = ("OPENAI_", "QWEN_OAUTH", "QWEN_CODE_MEMORY_TEAM", "DASHSCOPE_")

    def refusals(self) -> Iterator[str]:
        for file in all_settings(self.target):
            settings = self.read(file)
            if dig(settings, "security", "auth", "enforcedType") not in (None, "openai"):
                yield self.setting(file, "security.auth.enforcedType")
            if dig(settings, "tools", "sandbox"):
                yield self.setting(file, "tools.sandbox")
            if _has_hook_with_model(settings.get("hooks")):
                yield self.setting(file, "a prompt hook with a model of its own")
        if self.host.env.get("QWEN_SANDBOX", "").lower() not in ("", "0", "false"):
            yield "QWEN_SANDBOX is set, and the scripted model is outside the sandbox"

    def variables(self, url: str) -> dict[str, str]:
        return {
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": DUMMY_KEY,
            "OPENAI_MODEL": SCRIPTED,
            "QWEN_USAGE_STATISTICS_ENABLED": "false",
        }

    def quiet_settings(self) -> dict[str, Any]:
        """Return the settings that switch off its side models, background jobs and updates."""
        return {
            **dict.fromkeys(_SIDE_MODELS, ""),
            "memory": dict.fromkeys(_MEMORY_JOBS, False),
            "general": {"enableAutoUpdate": False},
        }

    def launch(self, session: LiveSession) -> Launch:
        system, *_, defaults = all_settings(self.target)
        settings = dict(self.read(system))
        for key, value in {**self.quiet_settings(), "proxy": session.url}.items():
            theirs = settings.get(key)
            both_tables = isinstance(theirs, dict) and isinstance(value, dict)
            settings[key] = {**settings[key], **value} if both_tables else value
        copy = session.folder / "settings.json"
        env = {
            "QWEN_CODE_SYSTEM_SETTINGS_PATH": str(copy),
            "QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(defaults.path),
            "QWEN_RUNTIME_DIR": str(session.folder),
            "QWEN_CODE_MEMORY_TEAM_SYNC": "0",
        }
        arguments = [
            *("--auth-type", "openai", "--model", SCRIPTED, "--chat-recording=false"),
            *("--openai-base-url", f"{session.url}/v1", "--openai-api-key", DUMMY_KEY),
            # Its yolo mode would also start project servers that nobody has approved.
            *("--approval-mode", "default"),
            # Headless, it denies `edit` unless allowed, and that rule covers `write_file` too.
            *("--allowed-tools", f"edit,write_file,mcp__{NAME}__{SEARCH_TOOL}"),
        ]
        return Launch([*arguments, *self.headless(session.prompt)], env, {copy: settings})

    def write_file(self, name: str, content: str) -> Turn:
        return Turn(tool="write_file", input={"file_path": self.path(name), "content": content})

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Turn:
        return Turn(tool=f"mcp__{NAME}__{tool}", input=arguments)


def _has_hook_with_model(hooks: object) -> bool:
    groups = (group for event in dig_table(hooks) for group in dicts_at(hooks, event))
    return any(hook.get("model") for group in groups for hook in dicts_at(group, "hooks"))
