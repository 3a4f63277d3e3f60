"""The server entries of Cursor."""

from agentmem.adapters.servers.dialect import TYPED_STDIO, Dialect, untyped_remote
from agentmem.adapters.servers.values import EDITOR

DIALECT = Dialect(
    forms=(TYPED_STDIO, *untyped_remote()),
    syntax=EDITOR,
    off_switches={"disabled": True},
    login_keys=("auth",),
    essential_keys=("envFile",),
    unverified=("disabled",),
    source_caveat="keeps its switches for servers and tools in the app, where they cannot be read",
)
