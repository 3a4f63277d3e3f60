"""The server entries of Zed. Its extensions are in the same table."""

from agentmem.adapters.servers.dialect import SECONDS, STDIO, Dialect, untyped_http

DIALECT = Dialect(
    forms=(STDIO, untyped_http()),
    timeouts={"tool_timeout": ("timeout", SECONDS)},
    has_other_entries=True,
    off_switches={"enabled": False},
)
