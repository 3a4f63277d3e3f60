"""Checks of the settings and policies with which an agent turns off our hooks, server or tools."""

from collections.abc import Iterator, Mapping
from typing import Any

from agentmem.adapters.entries import KeyEntry
from agentmem.adapters.switches import SERVER_OFF, SetValue, ToolFilter
from agentmem.base.jsondata import text_list
from agentmem.doctor.discovery import Wiring
from agentmem.doctor.findings import Finding, Status
from agentmem.doctor.wired_commands import server_entries

CHECK = "switched off"
# Hiding any other tool is a choice that leaves the memory usable.
_ESSENTIAL_TOOLS = ("memory_search", "memory_write")


def check_hooks_on(wiring: Wiring) -> Iterator[Finding]:
    for obstacle in wiring.adapter.switched_off(wiring.target, wiring.read):
        yield wiring.finding(CHECK, "fail", obstacle.detail, obstacle.step)


def check_switches(wiring: Wiring) -> Iterator[Finding]:
    """Neither the hooks nor the server are switched off in the agent."""
    if wiring.present("hooks"):
        yield from check_hooks_on(wiring)
    for entry, found in server_entries(wiring):
        yield from _check_server(wiring, entry, found)


def _check_server(wiring: Wiring, entry: KeyEntry, found: Mapping[str, Any]) -> Iterator[Finding]:
    adapter, target = wiring.adapter, wiring.target
    where = target.host.display(entry.path)
    if any(found.get(key) is off for key, off in adapter.server_switches.items()):
        yield wiring.finding(CHECK, "warn", SERVER_OFF, f"Switch it on in {where}.")
        return
    for obstacle in adapter.server_blocked(target, wiring.read, found):
        yield wiring.finding(CHECK, "fail", obstacle.detail, obstacle.step)
    filters = [*_entry_filters(wiring, found, where), *adapter.tool_filters(target, wiring.read)]
    for setting, hides in filters:
        if hidden := [tool for tool in _ESSENTIAL_TOOLS if hides(tool)]:
            status: Status = "fail" if len(hidden) == len(_ESSENTIAL_TOOLS) else "warn"
            fix = f'Let our tools through "{setting.key}" in {setting.where}.'
            yield wiring.finding(CHECK, status, f"the model cannot use {' or '.join(hidden)}", fix)


def _entry_filters(wiring: Wiring, found: Mapping[str, Any], where: str) -> Iterator[ToolFilter]:
    only, without = wiring.adapter.tool_lists
    if isinstance(found.get(only), list):
        listed = {name.partition("(")[0] for name in text_list(found, only)}
        yield ToolFilter(SetValue(listed, only, where), lambda tool: not listed & {tool, "*"})
    if unwanted := text_list(found, without):
        yield ToolFilter(SetValue(unwanted, without, where), unwanted.__contains__)
