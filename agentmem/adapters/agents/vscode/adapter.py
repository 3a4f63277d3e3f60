"""The config files of VS Code with GitHub Copilot. It shares its hooks with Copilot CLI."""

from collections.abc import Iterator
from pathlib import Path

from agentmem.adapters.agents.copilot.adapter import Copilot, editor_profiles
from agentmem.adapters.base import stdio_server
from agentmem.adapters.entries import ConfigFile, ConfigReader, KeyEntry, Obstacle, Target
from agentmem.base.host import Host


class VSCode(Copilot):
    name = "vscode"
    title = "VS Code"
    programs = ("code", "code-insiders")
    project_marks = (".vscode",)
    desktop = True
    reload = "Reload the window, and allow the server to start when asked."
    limits = "Its Local engine has no session-end event, so capture runs at the end of a turn."

    def folders(self, host: Host) -> list[Path]:
        return editor_profiles(host)

    def servers(self, target: Target) -> list[KeyEntry]:
        """Prefer VS Code's own `mcp.json` where one exists. Otherwise use Copilot CLI's files."""
        folders = [target.folder(profile, ".vscode") for profile in editor_profiles(target.host)]
        files = [ConfigFile(folder / "mcp.json", "jsonc") for folder in folders]
        older = [stdio_server(target, file, "servers") for file in files]
        shared = [entry for entry in super().servers(target) if entry.path.parent.name != ".github"]
        return [*(entry for entry in older if entry.path.is_file()), *shared]

    def pending_trust(self, target: Target, read: ConfigReader) -> Iterator[Obstacle]:
        """Report nothing: VS Code keeps workspace trust in its own database, and asks by itself."""
        return iter(())

    def switched_off(self, target: Target, read: ConfigReader) -> Iterator[Obstacle]:
        for folder in (target.root / ".vscode", *editor_profiles(target.host)):
            switch = read(ConfigFile(folder / "settings.json", "jsonc")).get("chat.useHooks")
            if switch is False:
                where = target.host.display(folder / "settings.json")
                yield Obstacle("hooks are switched off", f'Remove "chat.useHooks" from {where}.')
            if switch is not None:
                return

    def hook_variables(self, folder: str) -> dict[str, str]:
        return {}
