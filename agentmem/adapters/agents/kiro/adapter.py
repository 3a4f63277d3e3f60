"""The config files of Kiro, whose hooks we do not wire."""

from pathlib import Path

from agentmem.adapters import templates
from agentmem.adapters.base import plain_server
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.entries import (
    ConfigFile,
    KeyEntry,
    ManagedFile,
    Target,
)
from agentmem.adapters.mcp_only import HOOKS_NOT_WIRED, McpOnly, auto_approval, folder_variables
from agentmem.base.host import Host


class Kiro(McpOnly):
    name = "kiro"
    title = "Kiro"
    limits = HOOKS_NOT_WIRED
    project_marks = (".kiro",)
    has_project_files = True
    reload = "It loads the server by itself."

    def folders(self, host: Host) -> list[Path]:
        return [host.path_from("KIRO_HOME") or host.home / ".kiro"]

    def servers(self, target: Target) -> list[KeyEntry]:
        file = ConfigFile(self._folder(target) / "settings" / "mcp.json")
        return [plain_server(target, file, **folder_variables(target), **auto_approval(target))]

    def rules(self, target: Target) -> list[ManagedFile]:
        path = self._folder(target) / "steering" / f"{NAME}.md"
        return [ManagedFile("rule", path, templates.rule_file())]

    def _folder(self, target: Target) -> Path:
        return target.folder(self.folders(target.host)[0], ".kiro")
