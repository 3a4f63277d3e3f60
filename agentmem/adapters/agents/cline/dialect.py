"""The server entries of Cline. Its editor extension and its CLI read the same file."""

from agentmem.adapters.servers.dialect import SECONDS, STDIO, Dialect, EntryForm
from agentmem.adapters.servers.values import ValueSyntax

DIALECT = Dialect(
    forms=(
        STDIO,
        EntryForm("http", "url", ("streamableHttp",)),
        EntryForm("sse", "url", ("sse", None)),
    ),
    cwd_key="cwd",
    timeouts={"tool_timeout": ("timeout", SECONDS)},
    nested_key="transport",
    syntax=ValueSyntax("${env:"),
    writes_references=False,  # the CLI would hand the server the reference as text
    keeps_unset=True,
    off_switches={"disabled": True},
    approval_keys=("autoApprove",),
    login_keys=("oauth", "oauthClient"),
)
