"""The config files of VS Code with GitHub Copilot. It shares its hooks with Copilot CLI."""

from collections.abc import Iterator
from pathlib import Path

from agentmem.adapters.agents.copilot.adapter import Copilot, editor_builds, editor_profiles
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
        return list(editor_builds(host))

    def servers(self, target: Target) -> list[KeyEntry]:
        shared = [entry for entry in super().servers(target) if entry.path.parent.name != ".github"]
        if target.scope == "project":
            own = _server(target, target.root / ".vscode")
            return [own, *shared] if own.path.is_file() else shared
        # The Local engine reads Copilot CLI's file only with a setting that is off by default.
        folders = dict.fromkeys([*_profiles_in_use(target.host), *editor_profiles(target.host)])
        return [*(_server(target, folder) for folder in folders), *shared]

    def wanted_servers(self, target: Target) -> list[KeyEntry]:
        if target.scope == "project":
            return self.servers(target)[:1]
        return [_server(target, folder) for folder in _profiles_in_use(target.host)]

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


def _server(target: Target, folder: Path) -> KeyEntry:
    return stdio_server(target, ConfigFile(folder / "mcp.json", "jsonc"), "servers")


def _profiles_in_use(host: Host) -> list[Path]:
    """Return the folder of each profile of each installed build. A profile has its own servers."""
    builds = editor_builds(host)
    users = [user for mark, user in builds.items() if mark.exists()]
    if not users:  # it has never been started
        stable, insiders, *_ = builds.values()
        return [insiders if host.which("code-insiders") and not host.which("code") else stable]
    return [folder for user in users for folder in (user, *_named_profiles(user))]


def _named_profiles(user: Path) -> list[Path]:
    folders = sorted(filter(Path.is_dir, user.glob("profiles/*")))
    return [folder for folder in folders if folder.name != "builtin"]  # that shares the default's
