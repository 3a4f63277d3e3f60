"""The server entries of Kiro."""

from agentmem.adapters.servers.dialect import MILLISECONDS, STDIO, Dialect, untyped_remote
from agentmem.adapters.servers.values import ValueSyntax

DIALECT = Dialect(
    forms=(STDIO, *untyped_remote()),
    timeouts={"tool_timeout": ("timeout", MILLISECONDS)},
    syntax=ValueSyntax("${"),
    keeps_unset=True,
    off_switches={"disabled": True},
    deny_key="disabledTools",
    approval_keys=("autoApprove",),
    reference_caveat='may expand only the names in its "Mcp Approved Env Vars" setting',
)
