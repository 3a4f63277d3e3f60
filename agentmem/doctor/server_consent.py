"""Decide which servers `servers check --run` may start. A project's may come from a clone."""

import shlex
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from agentmem.doctor.checks.servers import finding
from agentmem.doctor.findings import Finding
from agentmem.installer.servers.inventory import ConfiguredServer, Inventory
from agentmem.installer.servers.masking import summary


def with_consent(
    inventory: Inventory,
    servers: Sequence[ConfiguredServer],
    named: Collection[str],
    confirm: Callable[[str], bool] | None,
) -> tuple[list[ConfiguredServer], list[Finding]]:
    """Return the servers to start, and a finding for each of the project's.

    One of those starts if `confirm` agrees to it, or, without `confirm`, if it is `named`.
    """
    agreed = [server for server in servers if server.table.scope != "project"]
    by_entry: dict[tuple[Path, str], list[ConfiguredServer]] = {}
    for server in (server for server in servers if server.table.scope == "project"):
        by_entry.setdefault((server.table.file.path, server.name), []).append(server)

    findings = []
    for (_, name), readings in by_entry.items():
        # Agents that share a file may find different variables in one entry. All are shown.
        lines = (summary(server.definition, inventory.secrets) for server in readings)
        line = "; or, as another agent reads it: ".join(dict.fromkeys(lines))
        if confirm(f"{name} in {readings[0].table.shown}: {line}") if confirm else name in named:
            agreed += readings
            detail = f"from this project: {line}"
            findings += [finding(server, "consent", "ok", detail) for server in readings]
        else:
            words = f"{shlex.quote(name)} --run --scope project"
            fix = f"If you trust it: `agentmem servers check {words}`."
            detail = f"not started, as it comes with the project: {line}"
            findings += [finding(server, "run", "warn", detail, fix) for server in readings]
    return agreed, findings
