"""Checks of the settings and policies with which an agent turns off our hooks, server or tools."""

from collections.abc import Iterator

from agentmem.adapters.command_lines import NAME
from agentmem.adapters.switches import SERVER_OFF, SetValue
from agentmem.doctor.findings import Finding, Status
from agentmem.doctor.wirings import finding_on
from agentmem.installer.servers.inventory import ConfiguredServer, Inventory
from agentmem.installer.wiring import Wiring

CHECK = "switched off"
# Hiding any other tool is a choice that leaves the memory usable.
_ESSENTIAL_TOOLS = ("memory_search", "memory_write")


def check_hooks_on(wiring: Wiring) -> Iterator[Finding]:
    for obstacle in wiring.settings.hooks_off():
        yield finding_on(wiring, CHECK, "fail", obstacle.detail, obstacle.step)


def check_switches(wiring: Wiring) -> Iterator[Finding]:
    """Neither the hooks nor the server are switched off in the agent."""
    if wiring.present("hooks"):
        yield from check_hooks_on(wiring)
    if wiring.present("servers"):
        # The same reading of our server as `servers list` gives.
        inventory = Inventory(wiring.target.host, wiring.target)
        for server in inventory.servers(wiring.agent.name):
            if server.name == NAME and server.table.scope == wiring.target.scope:
                yield from _check_server(wiring, server)


def _check_server(wiring: Wiring, server: ConfiguredServer) -> Iterator[Finding]:
    own, dialect, where = server.reading.definition.access, server.table.dialect, server.table.shown
    if not own.enabled:
        yield finding_on(wiring, CHECK, "warn", SERVER_OFF, f"Switch it on in {where}.")
        return
    key = dialect.deny_key if own.allowed is None else dialect.allow_key
    for obstacle, access in (SetValue(own, key, where).tool_filter(own), *server.restrictions):
        if not access.enabled:
            yield finding_on(wiring, CHECK, "fail", obstacle.detail, obstacle.step)
        elif hidden := [tool for tool in _ESSENTIAL_TOOLS if not access.offers(tool)]:
            status: Status = "fail" if len(hidden) == len(_ESSENTIAL_TOOLS) else "warn"
            detail = f"the model cannot use {' or '.join(hidden)}"
            yield finding_on(wiring, CHECK, status, detail, obstacle.step)
