"""The server entries of OpenCode."""

import re

from agentmem.adapters.agents.opencode.adapter import OpenCode
from agentmem.adapters.entries import ConfigReader, Target
from agentmem.adapters.servers.definition import Access
from agentmem.adapters.servers.dialect import (
    MILLISECONDS,
    AccessByName,
    Dialect,
    EntryForm,
    access_after_denials,
)
from agentmem.adapters.servers.values import ValueSyntax
from agentmem.base.jsondata import dig


def _outside_access(target: Target, read: ConfigReader) -> AccessByName:
    scopes = (target._replace(scope=scope) for scope in ("user", "project"))
    configs = [read(entry.file) for scope in scopes for entry in OpenCode().servers(scope)]
    tables = [config.get(key) for config in configs for key in ("permission", "tools")]
    rules = [
        rule
        for table in tables
        if isinstance(table, dict)
        for rule, action in table.items()
        if action in ("deny", False) or dig(action, "*") == "deny"
    ]

    def access(name: str) -> Access:
        # Its files are merged key by key, so one may hold nothing of a server but its switch.
        entries = (dig(config, "mcp", name) for config in configs)
        off = any(dig(entry, "enabled") is False and not dig(entry, "type") for entry in entries)
        in_rules = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        about_tools = (rule for rule in rules if rule != in_rules)  # that is a built-in tool
        return access_after_denials(about_tools, in_rules, "_").within(Access(not off))

    return access


DIALECT = Dialect(
    forms=(
        EntryForm("stdio", "command", ("local",)),
        EntryForm("http", "url", ("remote",)),
        EntryForm("sse", "url", ("remote",)),
    ),
    args_key="",
    env_key="environment",
    cwd_key="cwd",
    timeouts={"tool_timeout": ("timeout", MILLISECONDS)},
    has_other_entries=True,
    syntax=ValueSyntax("{env:", placeholders=r"\{file:[^{}]{1,400}\}"),
    off_switches={"enabled": False, "disabled": True},
    outside_access=_outside_access,
    target_caveat="runs a server's tools without asking, unless its `permission` setting says so",
)
