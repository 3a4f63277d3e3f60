"""The server entries of GitHub Copilot CLI."""

from agentmem.adapters.agents.copilot.adapter import home
from agentmem.adapters.entries import ConfigFile, ConfigReader, Target
from agentmem.adapters.servers.definition import Access
from agentmem.adapters.servers.dialect import (
    MILLISECONDS,
    TYPED_SSE,
    TYPED_STDIO,
    AccessByName,
    Dialect,
    EntryForm,
)
from agentmem.adapters.servers.values import BRACES
from agentmem.base.jsondata import text_list


def _outside_access(target: Target, read: ConfigReader) -> AccessByName:
    files = (ConfigFile(home(target.host) / n, "jsonc") for n in ("config.json", "settings.json"))
    off = {name for file in files for name in text_list(read(file), "disabledMcpServers")}
    return lambda name: Access(name not in off)


DIALECT = Dialect(
    forms=(TYPED_STDIO, EntryForm("http", "url", ("http", None)), TYPED_SSE),
    cwd_key="cwd",
    timeouts={"tool_timeout": ("timeout", MILLISECONDS)},
    syntax=BRACES._replace(bare=True),
    keeps_unset=True,
    off_switches={"disabled": True},
    allow_key="tools",
    allow_all=("*",),
    outside_access=_outside_access,
    login_keys=("oauthClientId", "oauthScopes", "oauthPublicClient", "oauthGrantType"),
)
