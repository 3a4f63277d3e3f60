"""What the adapters share to find the settings and policies that turn off our hooks or server."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.adapters.command_lines import NAME, hook_lines, server_argv
from agentmem.adapters.entries import ConfigFile, ConfigReader, Obstacle, Target
from agentmem.base.host import Host
from agentmem.base.jsondata import dicts_at, dig, dig_list

HOOKS_OFF, SERVER_OFF = "hooks are switched off", "the server is switched off"


class SetValue(NamedTuple):
    """A value in one of an agent's settings files."""

    value: Any
    key: str  # dotted, as the agent's documentation names it
    where: str  # the file, for a person to read

    def removal(self, detail: str) -> Obstacle:
        """Return the obstacle that goes away with this setting."""
        return Obstacle(detail, f'Remove "{self.key}" from {self.where}.')

    def exclusion(self, detail: str) -> Obstacle:
        """Return the obstacle of a list that names us."""
        return Obstacle(detail, f'Take {NAME} out of "{self.key}" in {self.where}.')

    def policy(self, what: str) -> Obstacle:
        """Return the obstacle of a policy, which is not the person's to change."""
        detail = f'the policy "{self.key}" in {self.where} bars {what}'
        return Obstacle(detail, f"Ask your administrator to allow agentmem in {self.where}.")


class SettingsLayers(NamedTuple):
    """An agent's settings files, highest precedence first."""

    host: Host
    read: ConfigReader
    files: Sequence[ConfigFile]

    def every(self, *key: str) -> Iterator[SetValue]:
        """Yield the value at `key` of each file that sets it."""
        for file in self.files:
            if (value := dig(self.read(file), *key)) is not None:
                yield SetValue(value, ".".join(key), self.host.display(file.path))

    def deciding(self, value: object, *keys: tuple[str, ...]) -> list[SetValue]:
        """Return the setting that decides, if it has `value`. `keys` are its spellings."""
        found = (
            setting
            for file in self.files
            for key in keys
            for setting in self._replace(files=[file]).every(*key)
        )
        first = next(found, None)
        return (
            [first] if first and type(first.value) is type(value) and first.value == value else []
        )

    def listing(self, item: str, *key: str) -> list[SetValue]:
        """Return the lists at `key` that hold `item`."""
        return [setting for setting in self.every(*key) if item in dig_list(setting.value)]


class ToolFilter(NamedTuple):
    """A setting that can keep some of our tools from the model."""

    setting: SetValue
    hides: Callable[[str], bool]  # given a tool's own name, such as `memory_search`


def system_folder(host: Host, *, linux: str, macos: str, windows: tuple[str, str]) -> Path:
    """Return the folder of an administrator's settings. `windows` is a variable and a subfolder."""
    if host.system == "windows":
        variable, name = windows
        default = "C:/Program Files" if variable == "PROGRAMFILES" else "C:/ProgramData"
        return (host.path_from(variable) or host.system_root / default) / name
    in_macos = f"Library/Application Support/{macos}" if macos else f"etc/{linux}"
    return host.system_root / (in_macos if host.system == "macos" else f"etc/{linux}")


def switched_by_variable(target: Target, detail: str, *variables: str) -> Iterator[Obstacle]:
    """Yield an obstacle for each of these environment variables that is on."""
    for variable in variables:
        if target.host.env.get(variable, "").lower() in ("1", "true"):
            yield Obstacle(f"{detail} by {variable}", f"Unset {variable} where the agent starts.")


def matches_any(patterns: Iterable[object], *names: str) -> bool:
    """Return whether one of the names matches one of these wildcard patterns."""
    from fnmatch import fnmatchcase

    return any(fnmatchcase(name, p) for p in patterns if isinstance(p, str) for name in names)


def deny_list(setting: SetValue, *names: str) -> ToolFilter:
    """Return the filter of a list of patterns. In `names`, `{}` stands for a tool's own name."""
    patterns = dig_list(setting.value)
    return ToolFilter(setting, lambda tool: matches_any(patterns, *(n.format(tool) for n in names)))


def server_unlisted(layers: SettingsLayers) -> Iterator[Obstacle]:
    """Yield the `mcp.allowed` and `mcp.excluded` lists that leave our server out."""
    for allowed in layers.every("mcp", "allowed"):
        if (names := dig_list(allowed.value)) and not matches_any(names, NAME):
            line = json.dumps([*names, NAME], ensure_ascii=False)
            step = f'In {allowed.where}, under "mcp", write: "allowed": {line}'
            yield Obstacle('the server is blocked, because "mcp.allowed" does not list it', step)
    for excluded in layers.every("mcp", "excluded"):
        if matches_any(dig_list(excluded.value), NAME):
            yield excluded.exclusion("the server is blocked")


# Claude Code's managed settings, which Copilot CLI copied.


def hooks_barred(policy: SettingsLayers, *, as_plugin: bool = False) -> Iterator[Obstacle]:
    """Yield the policies that bar our hooks, unless the administrator wired them too."""
    forced = policy.deciding(True, ("enabledPlugins", f"{NAME}@{NAME}"))
    if forced or any(line for hooks in policy.every("hooks") for line in hook_lines(hooks.value)):
        return
    barring = policy.deciding(True, ("allowManagedHooksOnly",))
    barring += [] if as_plugin else _plugins_only(policy, "hooks")
    yield from (setting.policy("our hooks") for setting in barring)


def server_barred(
    policy: SettingsLayers, settings: SettingsLayers, entry: object
) -> Iterator[Obstacle]:
    """Yield the policies and lists that bar our server. `settings` includes the policy's files."""
    yield from (setting.policy("our server") for setting in _plugins_only(policy, "mcp"))
    by_name, by_command = {"serverName": NAME}, {"serverCommand": server_argv(entry)}
    for denied in settings.every("deniedMcpServers"):
        if any(item in (by_name, by_command) for item in dig_list(denied.value)):
            yield denied.exclusion("the server is on a deny list")
    managed_only = policy.deciding(True, ("allowManagedMcpServersOnly",))
    lists = list((policy if managed_only else settings).every("allowedMcpServers"))
    allowed = [item for each in lists for item in dicts_at(each.value)]
    # Once the list names any command, a name no longer admits a local server.
    needed = by_command if any("serverCommand" in item for item in allowed) else by_name
    if lists and needed not in allowed:
        step = f'Have {json.dumps(needed)} added to "allowedMcpServers" in {lists[0].where}.'
        yield Obstacle("the server is not on the allow list", step)


def _plugins_only(policy: SettingsLayers, surface: str) -> list[SetValue]:
    key = "strictPluginOnlyCustomization"
    return policy.deciding(True, (key,)) or policy.listing(surface, key)
