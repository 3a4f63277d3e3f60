"""The config files of Zed, an MCP client without hooks."""

from pathlib import Path

from agentmem.adapters import templates
from agentmem.adapters.agents.zed import SPEC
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
    config_name = "zed"
    reload = "It loads the server by itself (a project's only once you trust it)."

    def files(self, host: Host) -> list[Path]:
        if host.system == "windows":
            return [host.app_config / "Zed" / "settings.json"]
        config = host.xdg_config if host.system == "linux" else host.home / ".config"
        native = (host.path_from("FLATPAK_XDG_CONFIG_HOME") or config) / "zed" / "settings.json"
        return list(dict.fromkeys([native, *self.sandboxed(host, native.name)]))

    def servers(self, target: Target) -> list[KeyEntry]:
        folders = self.folders(target.host) if target.scope == "user" else [target.root / ".zed"]
        files = (ConfigFile(folder / "settings.json", "jsonc") for folder in folders)
        more = folder_variables(target)
        return [plain_server(target, file, "context_servers", **more) for file in files]

    def rules(self, target: Target) -> list[BlockEntry]:
        if target.scope == "user":
            paths = [folder / "AGENTS.md" for folder in self.folders(target.host)]
        else:
            listed = (target.root / name for name in SPEC.reads_first_of)
            paths = [*filter(Path.is_file, listed), target.root / "AGENTS.md"]
        return [BlockEntry("rule", path, templates.RULE) for path in paths]
