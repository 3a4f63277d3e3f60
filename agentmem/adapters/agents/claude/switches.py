"""The settings and policies with which Claude Code turns off our hooks, server or tools."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from agentmem.adapters import switches
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.entries import ConfigFile, ConfigReader, Obstacle, Target
from agentmem.adapters.switches import HOOKS_OFF, SERVER_OFF, SettingsLayers, ToolFilter
from agentmem.base.jsondata import dig, dig_list


class ClaudeSwitches:
    """Reads the managed settings, and below them the person's own files, `own`."""

    def __init__(
        self, target: Target, read: ConfigReader, home: Path, own: Sequence[ConfigFile]
    ) -> None:
        self.target = target
        self.managed = switches.system_folder(
            target.host,
            linux="claude-code",
            macos="ClaudeCode",
            windows=("PROGRAMFILES", "ClaudeCode"),
        )
        paths = [
            home / "remote-settings.json",  # its copy of the organisation's settings
            *sorted(self.managed.glob("managed-settings.d/[!.]*.json"), reverse=True),
            self.managed / "managed-settings.json",
        ]
        self.policy = SettingsLayers(target.host, read, [*map(ConfigFile, paths)])
        self.settings = self.policy._replace(files=[*self.policy.files, *own])

    @property
    def has_plugin(self) -> bool:
        return bool(self.settings.deciding(True, ("enabledPlugins", f"{NAME}@{NAME}")))

    def hooks(self) -> Iterator[Obstacle]:
        by_policy = self.policy.deciding(True, ("disableAllHooks",))
        for setting in self.settings.deciding(True, ("disableAllHooks",)):
            yield setting.policy("our hooks") if by_policy else setting.removal(HOOKS_OFF)
        yield from switches.hooks_barred(self.policy, as_plugin=self.has_plugin)
        variables = ("CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE")
        yield from switches.switched_by_variable(self.target, HOOKS_OFF, *variables)

    def server(self, state: ConfigFile, entry: object) -> Iterator[Obstacle]:
        yield from switches.server_barred(self.policy, self.settings, entry)
        host, read, _ = self.policy
        exclusive = ConfigFile(self.managed / "managed-mcp.json")
        if exclusive.path.is_file() and not dig(read(exclusive), "mcpServers", NAME):
            detail = f"the policy {exclusive.path} lists the only servers that may run"
            yield Obstacle(detail, "Ask your administrator to add agentmem to that file.")
        for folder in dict.fromkeys((self.target.root, host.cwd)):
            if NAME in dig_list(read(state), "projects", folder.as_posix(), "disabledMcpServers"):
                step = f"Type /mcp in `claude` there, and enable {NAME}."
                yield Obstacle(f"{SERVER_OFF} in {host.display(folder)}", step)
        if self.target.scope == "project":
            for setting in self.settings.listing(NAME, "disabledMcpjsonServers"):
                yield setting.exclusion("the server in .mcp.json was declined")

    def tools(self) -> Iterator[ToolFilter]:
        for denied in self.settings.every("permissions", "deny"):
            yield switches.deny_list(denied, f"mcp__{NAME}", f"mcp__{NAME}__{{}}")
