"""The config files of Zed, an MCP client without hooks."""

from pathlib import Path

from agentmem.adapters import templates
from agentmem.adapters.base import plain_server
from agentmem.adapters.entries import (
    BlockEntry,
    ConfigFile,
    KeyEntry,
    Target,
)
from agentmem.adapters.mcp_only import McpOnly, folder_variables
from agentmem.base.host import Host


class Zed(McpOnly):
    name = "zed"
    title = "Zed"
    project_marks = (".zed",)
    has_project_files = True
    reload = "It loads the server by itself (a project's only once you trust it)."
    # It reads only the first of these that a project has.
    _RULE_FILES = (
        *(".rules", ".cursorrules", ".windsurfrules", ".clinerules"),
        *(".github/copilot-instructions.md", "AGENT.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),
    )

    def files(self, host: Host) -> list[Path]:
        if host.system == "windows":
            return [host.app_config / "Zed" / "settings.json"]
        config = host.xdg_config if host.system == "linux" else host.home / ".config"
        return [(host.path_from("FLATPAK_XDG_CONFIG_HOME") or config) / "zed" / "settings.json"]

    def servers(self, target: Target) -> list[KeyEntry]:
        folder = target.folder(self.folders(target.host)[0], ".zed")
        file = ConfigFile(folder / "settings.json", "jsonc")
        return [plain_server(target, file, "context_servers", **folder_variables(target))]

    def rules(self, target: Target) -> list[BlockEntry]:
        if target.scope == "user":
            paths = [self.folders(target.host)[0] / "AGENTS.md"]
        else:
            listed = (target.root / name for name in self._RULE_FILES)
            paths = [*filter(Path.is_file, listed), target.root / "AGENTS.md"]
        return [BlockEntry("rule", path, templates.RULE) for path in paths]
