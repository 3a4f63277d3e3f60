"""The server entries of Qwen Code. Unlike Gemini CLI, it has no defaults and no escape."""

from agentmem.adapters.agents.qwen.adapter import Qwen
from agentmem.adapters.entries import ConfigReader, Target
from agentmem.adapters.servers.definition import Access
from agentmem.adapters.servers.dialect import (
    MILLISECONDS,
    STDIO,
    AccessByName,
    Dialect,
    EntryForm,
    access_after_denials,
    untyped_http,
)
from agentmem.adapters.servers.values import ValueSyntax
from agentmem.base.jsondata import text_list


def _outside_access(target: Target, read: ConfigReader) -> AccessByName:
    scopes = (target._replace(scope=scope) for scope in ("user", "project"))
    settings = [read(Qwen().servers(scope)[0].file) for scope in scopes]
    excluded, *rules = (
        [item for each in settings for item in text_list(each, *key)]
        for key in (("mcp", "excluded"), ("permissions", "deny"), ("tools", "exclude"))
    )
    denials = [*(f"mcp__{name}" for name in excluded), *rules[0], *rules[1]]
    allow_lists = [names for each in settings if (names := text_list(each, "mcp", "allowed"))]
    return lambda name: access_after_denials(denials, f"mcp__{name}", "__").within(
        Access(all(name in names for names in allow_lists))
    )


DIALECT = Dialect(
    forms=(STDIO, untyped_http("httpUrl"), EntryForm("sse", "url", (None, "sse", "http"))),
    cwd_key="cwd",
    timeouts={"tool_timeout": ("timeout", MILLISECONDS)},
    syntax=ValueSyntax("${", bare=True),
    keeps_unset=True,
    allow_key="includeTools",
    deny_key="excludeTools",
    outside_access=_outside_access,
    approval_keys=("trust",),
    login_keys=("oauth", "authProviderType", "targetAudience", "targetServiceAccount"),
)
