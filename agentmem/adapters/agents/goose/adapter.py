"""The config files of Goose, whose hooks we do not wire."""

from pathlib import Path

from agentmem.adapters import schemas, templates
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.entries import (
    BlockEntry,
    ConfigFile,
    KeyEntry,
    Target,
)
from agentmem.adapters.mcp_only import HOOKS_NOT_WIRED, McpOnly, folder_variables
from agentmem.base.host import Host


class Goose(McpOnly):
    name = "goose"
    title = "Goose"
    limits = HOOKS_NOT_WIRED
    config_name = "goose"
    reload = "Restart Goose."

    def files(self, host: Host) -> list[Path]:
        if root := host.path_from("GOOSE_PATH_ROOT"):
            return [root / "config" / "config.yaml"]
        if host.system == "windows":
            return [host.app_config / "Block" / "goose" / "config" / "config.yaml"]
        return [host.xdg_config / "goose" / "config.yaml", *self.sandboxed(host, "config.yaml")]

    def servers(self, target: Target) -> list[KeyEntry]:
        value = {
            "type": "stdio",
            "name": NAME,
            "description": "Shared project memory",
            "enabled": True,
            "cmd": target.program,
            "args": ["mcp"],
            "envs": folder_variables(target).get("env", {}),
            "timeout": 300,
        }
        shape = schemas.table(
            *("type", "name", "cmd", "args", "enabled"),
            type=schemas.one_of("stdio"),
            name=schemas.TEXT,
            cmd=schemas.TEXT,
            args=schemas.TEXTS,
            enabled=schemas.SWITCH,
            envs={"type": "object"},
        )
        files = (ConfigFile(path, "yaml") for path in self.files(target.host))
        adjustable = ("description", "enabled", "timeout")
        return [
            KeyEntry("server", f, ("extensions", NAME), value, shape, adjustable) for f in files
        ]

    def rules(self, target: Target) -> list[BlockEntry]:
        paths = (folder / ".goosehints" for folder in self.folders(target.host))
        return [BlockEntry("rule", path, templates.RULE) for path in paths]
