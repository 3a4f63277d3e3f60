"""The server entries of Claude Code."""

import re
from pathlib import Path

from agentmem.adapters.agents.claude.adapter import Claude, home
from agentmem.adapters.entries import ConfigFile, ConfigReader, Key, Target
from agentmem.adapters.servers.definition import Access
from agentmem.adapters.servers.dialect import (
    MILLISECONDS,
    PLAIN_NAME,
    TYPED_HTTP,
    TYPED_SSE,
    TYPED_STDIO,
    AccessByName,
    Dialect,
    access_after_denials,
)
from agentmem.adapters.servers.values import BRACES
from agentmem.base.jsondata import dicts_at, dig, text_list
from agentmem.project.checkout import checkout_at


def _state_file(target: Target) -> ConfigFile:
    return Claude().servers(target._replace(scope="user"))[0].file


def _project_keys(target: Target) -> list[str]:
    """Return the keys under `projects` that may stand for this project."""
    checkout = checkout_at(target.root)
    folders = [checkout.main_root if checkout else target.root, target.root]
    return list(dict.fromkeys(map(Path.as_posix, folders)))


def _local_tables(target: Target) -> list[tuple[ConfigFile, Key]]:
    file = _state_file(target)
    return [(file, ("projects", key, "mcpServers")) for key in _project_keys(target)]


def _outside_access(target: Target, read: ConfigReader) -> AccessByName:
    state = read(_state_file(target))
    sources = [dig(state, "projects", key) for key in _project_keys(target)]
    settings = [folder / "settings.json" for folder in (home(target.host), target.root / ".claude")]
    settings.append(settings[1].with_name("settings.local.json"))
    sources += [read(ConfigFile(path)) for path in settings]
    lists = ["disabledMcpServers", *["disabledMcpjsonServers"] * (target.scope == "project")]
    off = {name for source in sources for key in lists for name in text_list(source, key)}
    blocked = [rule.get("serverName") for s in sources for rule in dicts_at(s, "deniedMcpServers")]
    rules = [rule for source in sources for rule in text_list(source, "permissions", "deny")]

    def access(name: str) -> Access:
        in_rules = "mcp__" + re.sub(r"[^A-Za-z0-9_-]", "_", name)
        enabled = name not in off and name not in blocked
        return access_after_denials(rules, in_rules, "__").within(Access(enabled))

    return access


DIALECT = Dialect(
    forms=(TYPED_STDIO, TYPED_HTTP, TYPED_SSE),
    timeouts={"tool_timeout": ("timeout", MILLISECONDS)},
    name_pattern=PLAIN_NAME,
    syntax=BRACES,
    keeps_unset=True,
    outside_access=_outside_access,
    essential_keys=("headersHelper",),
    local_tables=_local_tables,
)
