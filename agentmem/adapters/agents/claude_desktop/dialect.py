"""The server entries of Claude Desktop. Remote servers are added in the app, not in its file."""

from agentmem.adapters.servers.dialect import STDIO, Dialect

DIALECT = Dialect(
    forms=(STDIO,),
    headers_key="",
    inherits="few",
    source_caveat="keeps its switches for servers and tools in the app, where they cannot be read",
)
