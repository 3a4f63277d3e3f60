"""Clients that get the MCP server and no hooks: Claude Desktop, Kiro, Zed, Cline and Goose."""

from pathlib import Path
from typing import Any, ClassVar

from agentmem.adapters import schemas, templates
from agentmem.adapters.agents.copilot.adapter import editor_profiles
from agentmem.adapters.base import Adapter, existing_first, plain_server
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.entries import (
    STRICT,
    BlockEntry,
    ConfigEntry,
    ConfigFile,
    KeyEntry,
    ManagedFile,
    Target,
)
from agentmem.base.host import FOLDER_VARIABLES, Host

# For clients that approve tools only by name. A test holds this to the server's core set.
CORE_TOOLS = (
    *("memory_list", "memory_search", "memory_read", "memory_write", "memory_update"),
    *("memory_delete", "memory_promote", "memory_handoff", "memory_link"),
    *("code_context", "code_symbol", "code_graph"),
)


class McpOnly(Adapter):
    desktop = True
    limits = "No hooks, so no guards and no capture. A rule tells it to use the tools."
    has_project_files: ClassVar[bool] = False

    def files(self, host: Host) -> list[Path]:
        """The user files that it may read, with the one to use first."""
        raise NotImplementedError

    def folders(self, host: Host) -> list[Path]:
        return [path.parent for path in self.files(host)]

    def entries(self, target: Target) -> list[ConfigEntry]:
        return super().entries(target) if self._reads(target) else []

    def all_entries(self, target: Target) -> list[ConfigEntry]:
        return super().all_entries(target) if self._reads(target) else []

    def _reads(self, target: Target) -> bool:
        return target.scope == "user" or self.has_project_files


class ClaudeDesktop(McpOnly):
    name = "claude-desktop"
    title = "Claude Desktop"
    reload = "Quit it fully and start it again. It can undo an edit that is made while it runs."
    limits = "No hooks and no rule file, so no guards and no capture. It has only the tools."

    def files(self, host: Host) -> list[Path]:
        packaged = (host.local_app_data / "Packages").glob("Claude_*/LocalCache/Roaming/Claude")
        folders = [*sorted(packaged), host.app_config / "Claude"]  # the Store's build comes first
        return [folder / "claude_desktop_config.json" for folder in folders]

    def servers(self, target: Target) -> list[KeyEntry]:
        files = (ConfigFile(path, rejects=STRICT) for path in self.files(target.host))
        return [plain_server(target, file, **_folder_variables(target)) for file in files]


class Kiro(McpOnly):
    name = "kiro"
    title = "Kiro"
    project_marks = (".kiro",)
    has_project_files = True
    reload = "It loads the server by itself."

    def folders(self, host: Host) -> list[Path]:
        return [host.path_from("KIRO_HOME") or host.home / ".kiro"]

    def servers(self, target: Target) -> list[KeyEntry]:
        file = ConfigFile(self._folder(target) / "settings" / "mcp.json")
        return [plain_server(target, file, **_folder_variables(target), **_approval(target))]

    def rules(self, target: Target) -> list[ManagedFile]:
        path = self._folder(target) / "steering" / f"{NAME}.md"
        return [ManagedFile("rule", path, templates.rule_file())]

    def _folder(self, target: Target) -> Path:
        return target.folder(self.folders(target.host)[0], ".kiro")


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
        return [plain_server(target, file, "context_servers", **_folder_variables(target))]

    def rules(self, target: Target) -> list[BlockEntry]:
        if target.scope == "user":
            paths = [self.folders(target.host)[0] / "AGENTS.md"]
        else:
            listed = (target.root / name for name in self._RULE_FILES)
            paths = [*filter(Path.is_file, listed), target.root / "AGENTS.md"]
        return [BlockEntry("rule", path, templates.RULE) for path in paths]


class Cline(McpOnly):
    name = "cline"
    title = "Cline"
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
        more = {**_folder_variables(target), **_approval(target)}
        paths = self.files(target.host)
        files = (
            ConfigFile(path, lock=path.with_name(f"{path.name}.lock"), rejects=STRICT)
            for path in paths
        )
        return [plain_server(target, file, **more) for file in files]

    def rules(self, target: Target) -> list[ManagedFile]:
        path = target.host.home / "Documents" / "Cline" / "Rules" / f"{NAME}.md"
        return [ManagedFile("rule", path, templates.rule_file())]


class Goose(McpOnly):
    name = "goose"
    title = "Goose"
    reload = "Restart Goose."

    def files(self, host: Host) -> list[Path]:
        if root := host.path_from("GOOSE_PATH_ROOT"):
            return [root / "config" / "config.yaml"]
        if host.system == "windows":
            return [host.app_config / "Block" / "goose" / "config" / "config.yaml"]
        return [host.xdg_config / "goose" / "config.yaml"]

    def servers(self, target: Target) -> list[KeyEntry]:
        value = {
            "type": "stdio",
            "name": NAME,
            "description": "Shared project memory",
            "enabled": True,
            "cmd": target.program,
            "args": ["mcp"],
            "envs": _folder_variables(target).get("env", {}),
            "timeout": 300,
        }
        shape = schemas.table(
            *("type", "name", "cmd", "enabled"),
            type=schemas.one_of("stdio"),
            name=schemas.TEXT,
            cmd=schemas.TEXT,
            args=schemas.TEXTS,
            enabled=schemas.SWITCH,
            envs={"type": "object"},
        )
        file = ConfigFile(self.files(target.host)[0], "yaml")
        adjustable = ("description", "enabled", "timeout")
        return [KeyEntry("server", file, ("extensions", NAME), value, shape, adjustable)]

    def rules(self, target: Target) -> list[BlockEntry]:
        return [BlockEntry("rule", self.folders(target.host)[0] / ".goosehints", templates.RULE)]


def _folder_variables(target: Target) -> dict[str, Any]:
    """These clients cannot forward a variable, so the entry holds its value.

    AGENTMEM_HOME needs none of this: install records it in the home folder.
    """
    host = target.host
    names = [name for name in FOLDER_VARIABLES if name.startswith("XDG_") and host.path_from(name)]
    if target.scope == "project" or not names:
        return {}
    return {"env": {name: str(host.path_from(name)) for name in names}}


def _approval(target: Target) -> dict[str, Any]:
    return {"autoApprove": list(CORE_TOOLS)} if target.allow_tools else {}
