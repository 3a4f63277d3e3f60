"""The servers by name and agent, as `servers list` shows them."""

from collections.abc import Sequence
from typing import Any

from agentmem.installer.servers.compare import drift, versions
from agentmem.installer.servers.inventory import ConfiguredServer, Inventory
from agentmem.installer.servers.manifest import table_from
from agentmem.installer.servers.masking import masked


class ServerListing:
    """Some agents' servers. Its JSON masks their literal values."""

    def __init__(
        self, inventory: Inventory, agents: Sequence[str], servers: Sequence[ConfiguredServer]
    ) -> None:
        self.agents = list(agents)
        # By name, in groups that agree. The largest group is first.
        self.versions = versions(servers)
        errors = (error for name in agents for error in inventory.errors.get(name, ()))
        self.problems = list(dict.fromkeys(map(str, errors)))
        self._secrets = inventory.secrets

    def to_json(self) -> dict[str, Any]:
        servers = [
            {
                "name": name,
                "differs": len(groups) > 1,
                "entries": [self._entry(each, groups[0]) for group in groups for each in group],
            }
            for name, groups in self.versions.items()
        ]
        return {"agents": self.agents, "servers": servers, "problems": self.problems}

    def _entry(self, server: ConfiguredServer, usual: list[ConfiguredServer]) -> dict[str, Any]:
        is_usual = any(server is each for each in usual)
        return {
            "agent": server.agent,
            "scope": server.table.scope,
            "path": str(server.table.file.path),
            "state": server.state,
            "differences": [] if is_usual else drift(usual[0], server),
            **table_from(masked(server.definition, self._secrets)),
            "transport": server.definition.transport,
            "enabled": server.definition.access.enabled,
        }
