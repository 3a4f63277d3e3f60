"""The config files of Claude Desktop, an MCP client without hooks."""

from pathlib import Path

from agentmem.adapters.base import plain_server
from agentmem.adapters.entries import (
    STRICT,
    ConfigFile,
    KeyEntry,
    Target,
)
from agentmem.adapters.mcp_only import McpOnly, folder_variables
from agentmem.base.host import Host


class ClaudeDesktop(McpOnly):
    name = "claude-desktop"
    title = "Claude Desktop"
    config_name = "Claude"
    reload = "Quit it fully and start it again. It can undo an edit that is made while it runs."
    limits = "No hooks and no rule file, so no guards and no capture. It has only the tools."

    def files(self, host: Host) -> list[Path]:
        packaged = (host.local_app_data / "Packages").glob("Claude_*/LocalCache/Roaming/Claude")
        folders = [*sorted(packaged), host.app_config / "Claude"]  # the Store's build comes first
        name = "claude_desktop_config.json"
        return [*(folder / name for folder in folders), *self.sandboxed(host, name)]

    def servers(self, target: Target) -> list[KeyEntry]:
        files = (ConfigFile(path, rejects=STRICT) for path in self.files(target.host))
        return [plain_server(target, file, **folder_variables(target)) for file in files]
