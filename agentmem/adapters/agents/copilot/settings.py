"""What the settings of Copilot CLI say."""

from collections.abc import Iterator

from agentmem.adapters.agent_settings import AgentSettings, NamedServer
from agentmem.adapters.agents.copilot import FOLDER
from agentmem.adapters.managed_settings import hooks_barred, server_barred
from agentmem.adapters.payloads import holds
from agentmem.adapters.places import ConfigFile, ConfigReader, Switch, Target
from agentmem.adapters.switches import HOOKS_OFF, SERVER_OFF, Obstacle, Restriction, system_folder
from agentmem.base.jsondata import text_list


class CopilotSettings(AgentSettings):
    def __init__(self, target: Target, read: ConfigReader) -> None:
        super().__init__(target, read)
        host = self.host
        windows = ("PROGRAMFILES", "GitHubCopilot")
        managed = system_folder(
            host, linux="github-copilot", macos="GitHubCopilot", windows=windows
        )
        self.policy = self.layers([ConfigFile(managed / "managed-settings.json", "jsonc")])

        paths = []
        if target.root != host.home:  # it does not read Claude Code's user settings
            folders = (target.root / ".github" / "copilot", target.root / ".claude")
            names = ("settings.local.json", "settings.json")
            paths = [folder / name for name in names for folder in folders]
        # Older releases kept their settings in the second.
        names = ("settings.json", "config.json")
        self.user = self.layers(ConfigFile(FOLDER.home(host) / name, "jsonc") for name in names)
        self.own = self.layers([*(ConfigFile(path, "jsonc") for path in paths), *self.user.files])

    def pending_trust(self) -> Iterator[Obstacle]:
        config = self.read(ConfigFile(FOLDER.home(self.host) / "config.json", "jsonc"))
        trusted = (holds(f, str(self.target.root)) for f in text_list(config, "trustedFolders"))
        if self.target.scope == "project" and not any(trusted):
            yield Obstacle(
                "this project's hooks and server are skipped until you trust the folder",
                "Start `copilot` here, trust the folder, and have it remember that.",
            )

    def hooks_off(self) -> Iterator[Obstacle]:
        yield from hooks_barred(self.policy)
        for setting in self.own.deciding(True, ("disableAllHooks",)):
            yield setting.removal(HOOKS_OFF)

    def server_restrictions(self, server: NamedServer) -> Iterator[Restriction]:
        yield from map(Restriction, server_barred(self.policy, self.policy, server))
        for setting in self.own.listing(server.name, "disabledMcpServers"):
            yield Restriction(setting.exclusion(SERVER_OFF, server.name))

    def server_switches(self, name: str) -> Iterator[Switch]:
        return (Switch(file, ("disabledMcpServers",), name) for file in self.user.files)

    def skill_switches(self) -> Iterator[Switch]:
        return self.user.switches("disabledSkills")

    def skill_switch(self, name: str, *, manual: bool = False) -> Switch | None:
        if self.target.project:  # it ignores the setting in a project's file
            return None
        return Switch(self.user.files[0], ("disabledSkills",), name, pattern=name)
