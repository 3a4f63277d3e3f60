"""What the settings of OpenCode say."""

import re
from collections.abc import Iterator
from pathlib import Path

from agentmem.adapters.agent_settings import AgentSettings, NamedServer
from agentmem.adapters.denials import ReadRules
from agentmem.adapters.places import ConfigFile, ConfigReader, Target
from agentmem.adapters.servers.definition import Access
from agentmem.adapters.switches import (
    HOOKS_OFF,
    SERVER_OFF,
    Obstacle,
    Restriction,
    switched_by_variable,
    system_folder,
)
from agentmem.adapters.wildcards import matches_any
from agentmem.base.host import Host
from agentmem.base.jsondata import dig


def managed_folder(host: Host) -> Path:
    """Return the folder of an administrator's settings."""
    windows = ("PROGRAMDATA", "opencode")
    return system_folder(host, linux="opencode", macos="opencode", windows=windows)


class OpenCodeSettings(AgentSettings):
    def __init__(self, target: Target, read: ConfigReader) -> None:
        super().__init__(target, read)
        host = self.host
        folders = [managed_folder(host), *filter(None, [host.path_from("OPENCODE_CONFIG_DIR")])]
        folders += [host.home / ".opencode", target.root / ".opencode", target.root]
        names = ("opencode.jsonc", "opencode.json")
        paths = [folder / name for folder in folders for name in names]
        paths += filter(None, [host.path_from("OPENCODE_CONFIG")])
        paths += [host.xdg_config / "opencode" / name for name in (*names, "config.json")]
        self.all = self.layers(ConfigFile(path, "jsonc") for path in paths)

    def hooks_off(self) -> Iterator[Obstacle]:
        yield from switched_by_variable(self.target, HOOKS_OFF, "OPENCODE_PURE")
        if self.target.scope == "project":
            variable = "OPENCODE_DISABLE_PROJECT_CONFIG"
            yield from switched_by_variable(self.target, HOOKS_OFF, variable)

    def server_restrictions(self, server: NamedServer) -> Iterator[Restriction]:
        # Its files are merged key by key, so one may hold nothing of a server but its switch.
        for setting in self.all.deciding(False, ("mcp", server.name, "enabled")):
            yield Restriction(setting.removal(SERVER_OFF))
        for key in ("permission", "tools"):  # the second is the older name
            if found := list(self.all.every(key)):
                tables = [setting.value for setting in reversed(found)]
                yield found[0].tool_filter(_access(server, tables))

    def read_rules(self) -> Iterator[ReadRules]:
        patterns = []
        for setting in reversed(list(self.all.every("permission"))):
            for pattern, action in _for_reading(setting.value):
                denies = action == "deny" or (action == "ask" and pattern != "*")
                expanded = _with_home(pattern, self.host.home)
                patterns.append(expanded if denies else f"!{expanded}")
        if patterns:
            yield ReadRules(self.target.root, tuple(patterns), "wildcard")

    def rule_files(self) -> list[str]:
        return self.all.texts("instructions")


def _access(server: NamedServer, tables: list[object]) -> Access:
    """Return what these tables of rules leave of a server. The last rule that matches decides."""
    prefix = re.sub(r"[^A-Za-z0-9_-]", "_", server.name) + "_"
    allowed: frozenset[str] | None = None
    denied: frozenset[str] = frozenset()
    for table in tables:
        for pattern, action in table.items() if isinstance(table, dict) else [("*", table)]:
            tools = server.tools_matching(pattern, prefix)
            denies = action in ("deny", False) or dig(action, "*") == "deny"
            if "*" in tools:
                allowed, denied = frozenset() if denies else None, frozenset()
            elif denies:
                denied |= tools
            else:
                denied = frozenset(tool for tool in denied if not matches_any(tools, tool))
                allowed = None if allowed is None else allowed | tools
    return Access(enabled=False) if allowed == frozenset() else Access(True, allowed, denied)


def _for_reading(permission: object) -> Iterator[tuple[str, object]]:
    """Yield each pattern with its action, in order. A bare action is for all tools or files."""
    by_tool = permission if isinstance(permission, dict) else {"*": permission}
    for tool, actions in by_tool.items():
        if tool in ("*", "read"):
            yield from actions.items() if isinstance(actions, dict) else [("*", actions)]


def _with_home(pattern: str, home: Path) -> str:
    first, slash, rest = pattern.partition("/")
    return home.as_posix() + slash + rest if first in ("~", "$HOME") else pattern
