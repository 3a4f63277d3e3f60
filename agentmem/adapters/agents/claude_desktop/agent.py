"""The record of Claude Desktop: where it keeps each kind of item."""

from pathlib import Path

from agentmem.adapters.agent import Agent, OwnServerKeys, Servers, folder_variables
from agentmem.adapters.places import STRICT, ConfigFile, ServerPlace, Target, builds_in_use
from agentmem.adapters.servers.dialect import STDIO, SWITCHES_IN_APP, Dialect
from agentmem.base.host import Host

# Remote servers are added in the app, not in its file.
_DIALECT = Dialect(
    forms=(STDIO,),
    headers_key="",
    inherits="few",
    source_caveat=SWITCHES_IN_APP,
)


def _builds(host: Host) -> dict[Path, bool]:
    """Map the config folder of each build to whether it is in use. The Store's comes first."""
    packaged = (host.local_app_data / "Packages").glob("Claude_*/LocalCache/Roaming/Claude")
    usual, *others = [*sorted(packaged), host.app_config / "Claude"]
    return builds_in_use(usual, host.sandboxed_configs("Claude")) | dict.fromkeys(others, False)


def _servers(target: Target) -> list[ServerPlace]:
    if target.scope == "project":
        return []
    name = "claude_desktop_config.json"
    return [
        ServerPlace(ConfigFile(folder / name, rejects=STRICT), in_use=in_use)
        for folder, in_use in _builds(target.host).items()
    ]


AGENT = Agent(
    name="claude-desktop",
    title="Claude Desktop",
    folders=lambda host: list(_builds(host)),
    servers=Servers(_servers, _DIALECT, OwnServerKeys(folder_variables)),
    client_names=("claude-ai",),
    desktop=True,
    provider="Anthropic",
    reload="Quit it fully and start it again. It can undo an edit that is made while it runs.",
    limits="No hooks and no rule file, so no guards and no capture. It has only the tools.",
)
