"""Find the settings and policies that switch something off, and say how to undo them."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.adapters.places import ConfigFile, ConfigReader, Switch, Target
from agentmem.adapters.servers.definition import Access
from agentmem.base.host import Host
from agentmem.base.jsondata import dig, dig_list, text_list

HOOKS_OFF, SERVER_OFF = "hooks are switched off", "the server is switched off"


class Obstacle(NamedTuple):
    """A setting or missing approval that keeps our entries from running, and the user's fix."""

    detail: str
    step: str


class Restriction(NamedTuple):
    """A setting outside a server's entry that takes away the server, or some of its tools."""

    obstacle: Obstacle
    # What it leaves.
    access: Access = Access(enabled=False)


class SetValue(NamedTuple):
    """A value in one of an agent's settings files."""

    value: Any
    key: str  # dotted, as the agent's documentation names it
    where: str  # the file, for a person to read

    def removal(self, detail: str) -> Obstacle:
        """Return the obstacle that goes away with this setting."""
        return Obstacle(detail, f'Remove "{self.key}" from {self.where}.')

    def exclusion(self, detail: str, name: str) -> Obstacle:
        """Return the obstacle of a list that holds `name`."""
        return Obstacle(detail, f'Take {name} out of "{self.key}" in {self.where}.')

    def tool_filter(self, access: Access) -> Restriction:
        """Return the restriction of rules that leave `access` of a server."""
        step = f'Let our tools through "{self.key}" in {self.where}.'
        return Restriction(Obstacle("the model cannot use the server's tools", step), access)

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
        """Return the highest-ranking setting at any of `keys`, if it equals `value`."""
        found = (
            setting
            for file in self.files
            for key in keys
            for setting in self._replace(files=[file]).every(*key)
        )
        first = next(found, None)
        if first and type(first.value) is type(value) and first.value == value:
            return [first]
        return []

    def texts(self, *key: str) -> list[str]:
        """Return the texts at `key` in all files. Each may have one, or a list."""
        values = (setting.value for setting in self.every(*key))
        return [each for value in values for each in text_list(value) or text_list([value])]

    def switches(self, *key: str) -> Iterator[Switch]:
        """Yield a switch for each name in the lists at `key`."""
        for file in self.files:
            for name in text_list(self.read(file), *key):
                yield Switch(file, key, name, pattern=name)

    def deciding_texts(self, *key: str) -> list[str]:
        """Return the texts at `key` in the highest-ranking file that sets it."""
        first = next(self.every(*key), None)
        return text_list(first.value) or text_list([first.value]) if first else []

    def listing(self, item: str, *key: str) -> list[SetValue]:
        """Return the lists at `key` that hold `item`."""
        return [setting for setting in self.every(*key) if item in dig_list(setting.value)]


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


def folder_untrusted(target: Target, what: str, step: str) -> Obstacle:
    """Return the obstacle of an untrusted project folder.

    In the home folder it says "a project", so as not to advise trusting the whole home.
    """
    at_home = target.root == target.host.home
    where = "a project" if at_home else target.host.display(target.root)
    return Obstacle(f"{what} in {where} until you trust that folder", step)


def not_allowed(setting: SetValue, name: str) -> Restriction:
    """Return the restriction of an `mcp.allowed` list that lacks a server."""
    line = json.dumps([*dig_list(setting.value), name], ensure_ascii=False)
    step = f'In {setting.where}, under "mcp", write: "allowed": {line}'
    detail = 'the server is blocked, because "mcp.allowed" does not list it'
    return Restriction(Obstacle(detail, step))
