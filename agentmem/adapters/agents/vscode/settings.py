"""What the settings of VS Code say."""

from collections.abc import Iterator

from agentmem.adapters.agent_settings import AgentSettings, NamedServer
from agentmem.adapters.agents.copilot import editor_profiles
from agentmem.adapters.places import ConfigFile, ConfigReader, Target
from agentmem.adapters.switches import HOOKS_OFF, SERVER_OFF, Obstacle, Restriction


class VSCodeSettings(AgentSettings):
    """It reports no pending trust: VS Code keeps that in its own database, and asks by itself."""

    def __init__(self, target: Target, read: ConfigReader) -> None:
        super().__init__(target, read)
        # Other systems than Linux keep policies outside files.
        self.policy = self.layers([ConfigFile(self.host.system_root / "etc/vscode/policy.json")])
        folders = (target.root / ".vscode", *editor_profiles(self.host))
        self.own = self.layers(ConfigFile(folder / "settings.json", "jsonc") for folder in folders)

    def hooks_off(self) -> Iterator[Obstacle]:
        for setting in self.policy.deciding(False, ("ChatHooks",)):
            yield setting.policy("our hooks")
        off = self.own.deciding(False, ("chat.useHooks",), ("chat.hooks.enabled",))
        off += self.own.deciding(True, ("chat.disableAIFeatures",))
        folder = "~/.copilot/hooks" if self.target.scope == "user" else ".github/hooks"
        off += self.own.deciding(False, ("chat.hookFilesLocations", folder))
        yield from (setting.removal(HOOKS_OFF) for setting in off)

    def server_restrictions(self, server: NamedServer) -> Iterator[Restriction]:
        off = self.own.deciding(False, ("chat.mcp.enabled",))  # in older releases
        for access in ("none", "registry"):
            for setting in self.policy.deciding(access, ("ChatMCP",)):
                yield Restriction(setting.policy("our server"))
            off += self.own.deciding(access, ("chat.mcp.access",))
        yield from (Restriction(setting.removal(SERVER_OFF)) for setting in off)
