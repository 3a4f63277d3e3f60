"""The server entries of VS Code, in its own `mcp.json` and in the files of Copilot CLI."""

from dataclasses import replace

from agentmem.adapters.servers.dialect import TYPED_SSE, TYPED_STDIO, Dialect, EntryForm
from agentmem.adapters.servers.values import BRACES, EDITOR, LITERAL

_HTTP = EntryForm("http", "url", ("http", None))
_OWN = Dialect(
    forms=(TYPED_STDIO, _HTTP, TYPED_SSE),
    cwd_key="cwd",
    syntax=EDITOR,
    essential_keys=("envFile", "sandboxEnabled"),
    source_caveat="keeps its switches for servers and tools in the app, where they cannot be read",
)
_SHARED = replace(
    _OWN,
    forms=(TYPED_STDIO, _HTTP),
    cwd_key="",
    syntax=BRACES,
    syntax_by_field={"url": LITERAL},
    off_switches={"disabled": True},
    allow_key="tools",
    allow_all=("*",),
    essential_keys=(),
    unverified=("disabled", "tools"),
)

DIALECT = replace(_OWN, by_table={"mcpServers": _SHARED})
