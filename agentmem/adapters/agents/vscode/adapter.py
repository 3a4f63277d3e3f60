"""The config files of VS Code with GitHub Copilot. It shares its hooks with Copilot CLI."""

from collections.abc import Iterator
from pathlib import Path

from agentmem.adapters.agents.copilot.adapter import Copilot, editor_builds, editor_profiles
from agentmem.adapters.base import NOTICE_MOMENTS, stdio_server
from agentmem.adapters.entries import ConfigFile, ConfigReader, KeyEntry, Obstacle, Target
from agentmem.adapters.events import Abilities
from agentmem.adapters.payloads import Payload
from agentmem.adapters.switches import HOOKS_OFF, SERVER_OFF, SettingsLayers
from agentmem.base.host import Host


class VSCode(Copilot):
    name = "vscode"
    title = "VS Code"
    programs = ("code", "code-insiders")
    project_marks = (".vscode",)
    # Its own engine states an exit status only after some failures.
    abilities = Abilities(deny_read=True, hold_turn=True, notices=NOTICE_MOMENTS)
    home_variables = ("${userHome}", "${env:HOME}")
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
        for setting in _policy(target, read).deciding(False, ("ChatHooks",)):
            yield setting.policy("our hooks")
        layers = _layers(target, read)
        off = layers.deciding(False, ("chat.useHooks",), ("chat.hooks.enabled",))
        off += layers.deciding(True, ("chat.disableAIFeatures",))
        folder = "~/.copilot/hooks" if target.scope == "user" else ".github/hooks"
        off += layers.deciding(False, ("chat.hookFilesLocations", folder))
        yield from (setting.removal(HOOKS_OFF) for setting in off)

    def server_blocked(
        self, target: Target, read: ConfigReader, entry: Payload
    ) -> Iterator[Obstacle]:
        policy, layers = _policy(target, read), _layers(target, read)
        off = layers.deciding(False, ("chat.mcp.enabled",))  # in older releases
        for access in ("none", "registry"):
            yield from (
                found.policy("our server") for found in policy.deciding(access, ("ChatMCP",))
            )
            off += layers.deciding(access, ("chat.mcp.access",))
        yield from (setting.removal(SERVER_OFF) for setting in off)

    def hook_variables(self, folder: str) -> dict[str, str]:
        return {}


def _policy(target: Target, read: ConfigReader) -> SettingsLayers:
    """Return its policy file. Other systems than Linux keep policies outside files."""
    host = target.host
    return SettingsLayers(host, read, [ConfigFile(host.system_root / "etc/vscode/policy.json")])


def _layers(target: Target, read: ConfigReader) -> SettingsLayers:
    folders = (target.root / ".vscode", *editor_profiles(target.host))
    files = [ConfigFile(folder / "settings.json", "jsonc") for folder in folders]
    return SettingsLayers(target.host, read, files)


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
