"""The config files of Cline, whose hooks we do not wire."""

from pathlib import Path

from agentmem.adapters import templates
from agentmem.adapters.agents.copilot.adapter import editor_profiles
from agentmem.adapters.base import existing_first, plain_server
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.entries import (
    STRICT,
    ConfigFile,
    KeyEntry,
    ManagedFile,
    Target,
)
from agentmem.adapters.mcp_only import HOOKS_NOT_WIRED, McpOnly, auto_approval, folder_variables
from agentmem.base.host import Host


class Cline(McpOnly):
    name = "cline"
    title = "Cline"
    limits = HOOKS_NOT_WIRED
    reload = "Restart Cline."

    def files(self, host: Host) -> list[Path]:
        name = "cline_mcp_settings.json"
        home = host.path_from("CLINE_DIR") or host.home / ".cline"
        data = host.path_from("CLINE_DATA_DIR") or home / "data"
        current = host.path_from("CLINE_MCP_SETTINGS_PATH") or data / "settings" / name
        before_4 = Path("globalStorage", "saoudrizwan.claude-dev", "settings", name)
        older = [profile / before_4 for profile in editor_profiles(host)]
        if current != host.home / ".cline" / "data" / "settings" / name:
            return [current, *older]
        return existing_first(current, *older)

    def servers(self, target: Target) -> list[KeyEntry]:
        more = {**folder_variables(target), **auto_approval(target)}
        paths = self.files(target.host)
        files = (
            ConfigFile(path, lock=path.with_name(f"{path.name}.lock"), rejects=STRICT)
            for path in paths
        )
        return [plain_server(target, file, **more) for file in files]

    def rules(self, target: Target) -> list[ManagedFile]:
        path = target.host.home / "Documents" / "Cline" / "Rules" / f"{NAME}.md"
        return [ManagedFile("rule", path, templates.rule_file())]
