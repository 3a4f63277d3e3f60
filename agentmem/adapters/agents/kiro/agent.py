"""The record of Kiro: where it keeps each kind of item."""

from pathlib import Path

from agentmem.adapters.agent import HOOKS_NOT_WIRED, WITH_AUTO_APPROVE, Agent, Instructions, Servers
from agentmem.adapters.places import ConfigFile, InstructionPlace, ServerPlace, Target
from agentmem.adapters.servers.dialect import MILLISECONDS, STDIO, Dialect, untyped_remote
from agentmem.adapters.servers.values import ValueSyntax
from agentmem.base.host import Host

_DIALECT = Dialect(
    forms=(STDIO, *untyped_remote()),
    timeouts={"tool_timeout": ("timeout", MILLISECONDS)},
    syntax=ValueSyntax("${"),
    keeps_unset=True,
    off_switches={"disabled": True},
    deny_key="disabledTools",
    approval_keys=("autoApprove",),
    reference_caveat='may expand only the names in its "Mcp Approved Env Vars" setting',
)


def _home(host: Host) -> Path:
    return host.path_from("KIRO_HOME") or host.home / ".kiro"


def _folder(target: Target) -> Path:
    return target.folder(_home(target.host), ".kiro")


AGENT = Agent(
    name="kiro",
    title="Kiro",
    folders=lambda host: [_home(host)],
    servers=Servers(
        lambda target: [ServerPlace(ConfigFile(_folder(target) / "settings" / "mcp.json"))],
        _DIALECT,
        WITH_AUTO_APPROVE,
    ),
    instructions=Instructions(
        lambda target: [InstructionPlace(_folder(target) / "steering", "file")],
        perhaps=("AGENTS.md",),
    ),
    ignore_files=(".kiroignore",),
    project_marks=(".kiro",),
    desktop=True,
    provider="Amazon",
    reload="It loads the server by itself.",
    limits=HOOKS_NOT_WIRED,
)
