"""The server entries of Windsurf (Devin)."""

from agentmem.adapters.agents.windsurf.adapter import Windsurf
from agentmem.adapters.entries import ConfigReader, ListEntry, Target
from agentmem.adapters.servers.dialect import (
    STDIO,
    AccessByName,
    Dialect,
    EntryForm,
    access_after_denials,
    untyped_http,
    untyped_remote,
)
from agentmem.adapters.servers.values import ValueSyntax
from agentmem.base.jsondata import text_list


def _outside_access(target: Target, read: ConfigReader) -> AccessByName:
    scopes = (target._replace(scope=scope) for scope in ("user", "project"))
    entries = (entry for scope in scopes for entry in Windsurf().permissions(scope))
    configs = (read(entry.file) for entry in entries if isinstance(entry, ListEntry))
    rules = [rule for config in configs for rule in text_list(config, "permissions", "deny")]
    return lambda name: access_after_denials(rules, f"mcp__{name}", "__")


DIALECT = Dialect(
    forms=(
        STDIO,
        untyped_http(),
        EntryForm("sse", "url", ("sse", None)),
        *untyped_remote("serverUrl"),
    ),
    type_key="transport",
    syntax=ValueSyntax("${env:", placeholders=r"\$\{file:[^{}]{1,400}\}"),
    off_switches={"disabled": True},
    deny_key="disabledTools",
    outside_access=_outside_access,
    login_keys=("oauthClientId", "oauthClientSecret", "oauthScopes", "oauthResource"),
    unverified=("disabledTools",),
)
