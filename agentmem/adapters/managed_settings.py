"""The policies of Claude Code's managed settings, which Copilot CLI copied."""

import json
from collections.abc import Iterator
from typing import Any

from agentmem.adapters.agent_settings import NamedServer
from agentmem.adapters.command_lines import NAME, hook_lines, server_argv
from agentmem.adapters.switches import Obstacle, SettingsLayers, SetValue
from agentmem.adapters.wildcards import matches_any
from agentmem.base.jsondata import dicts_at, text


def hooks_barred(policy: SettingsLayers, *, as_plugin: bool = False) -> Iterator[Obstacle]:
    """Yield the policies that bar our hooks, unless the administrator wired them too."""
    forced = policy.deciding(True, ("enabledPlugins", f"{NAME}@{NAME}"))
    if forced or any(line for hooks in policy.every("hooks") for line in hook_lines(hooks.value)):
        return
    barring = policy.deciding(True, ("allowManagedHooksOnly",))
    if not as_plugin:
        barring += _plugins_only(policy, "hooks")
    yield from (setting.policy("our hooks") for setting in barring)


def server_barred(
    policy: SettingsLayers, settings: SettingsLayers, server: NamedServer
) -> Iterator[Obstacle]:
    """Yield the policies and lists that bar a server. `settings` includes the policy's files."""
    yield from (setting.policy("our server") for setting in _plugins_only(policy, "mcp"))
    identity = _identity(server)
    for denied in settings.every("deniedMcpServers"):
        if any(_lists(denied, key, value) for key, value in identity.items()):
            yield denied.exclusion("the server is on a deny list", server.name)

    managed_only = policy.deciding(True, ("allowManagedMcpServersOnly",))
    lists = list((policy if managed_only else settings).every("allowedMcpServers"))
    keys = {key for each in lists for item in dicts_at(each.value) for key in item}
    # Once a list has any command or URL, a name no longer admits a server that has one.
    key = next((key for key in identity if key in keys), "serverName")
    if lists and not any(_lists(allowed, key, identity[key]) for allowed in lists):
        needed = json.dumps({key: identity[key]})
        step = f'Have {needed} added to "allowedMcpServers" in {lists[0].where}.'
        yield Obstacle("the server is not on the allow list", step)


def _identity(server: NamedServer) -> dict[str, Any]:
    """Return the keys by which a list can mean this server, the stricter first."""
    if argv := server_argv(server.entry):
        return {"serverCommand": argv, "serverName": server.name}
    return {"serverUrl": text(server.entry, "url"), "serverName": server.name}


def _lists(setting: SetValue, key: str, value: Any) -> bool:
    listed = [item[key] for item in dicts_at(setting.value) if key in item]
    return matches_any(listed, value) if key == "serverUrl" else value in listed


def _plugins_only(policy: SettingsLayers, surface: str) -> list[SetValue]:
    key = "strictPluginOnlyCustomization"
    return policy.deciding(True, (key,)) or policy.listing(surface, key)
