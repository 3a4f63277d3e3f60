"""The record of OpenCode: where it keeps each kind of item."""

from pathlib import Path

from agentmem.adapters.agent import Agent, Instructions, Servers
from agentmem.adapters.agents.opencode import home
from agentmem.adapters.agents.opencode.hooks import OpenCodeHooks
from agentmem.adapters.agents.opencode.settings import OpenCodeSettings
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.places import (
    CommandFolder,
    ConfigFile,
    HookPlace,
    ServerPlace,
    Target,
    existing_first,
    only_first_in_use,
)
from agentmem.adapters.servers.dialect import MILLISECONDS, Dialect, EntryForm
from agentmem.adapters.servers.values import ValueSyntax

_DIALECT = Dialect(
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
    target_caveat="runs a server's tools without asking, unless its `permission` setting says so",
)


def _extensions(target: Target) -> Path:
    return target.folder(home(target.host), ".opencode")


def _servers(target: Target) -> list[ServerPlace]:
    folder = target.folder(home(target.host), "")
    paths = [folder / "opencode.json", folder / "opencode.jsonc"]
    if target.scope == "project":
        paths += [folder / ".opencode" / path.name for path in paths]
    else:
        paths += filter(None, [target.host.path_from("OPENCODE_CONFIG")])
        paths += [target.host.xdg_config / "opencode" / "config.json"]
    files = (ConfigFile(path, "jsonc") for path in existing_first(*paths))
    return only_first_in_use(ServerPlace(file, ("mcp",)) for file in files)


def _hooks(target: Target) -> list[HookPlace]:
    return [HookPlace(ConfigFile(_extensions(target) / "plugins" / f"{NAME}.js"), "plugin")]


AGENT = Agent(
    name="opencode",
    title="OpenCode",
    folders=lambda host: [home(host), host.home / ".opencode"],
    servers=Servers(_servers, _DIALECT, home_variables=("{env:HOME}",), runs_tools_unasked=True),
    hooks=_hooks,
    instructions=Instructions(first_of=("AGENTS.md", "CLAUDE.md")),
    commands=CommandFolder(_extensions),
    protocol=OpenCodeHooks(),
    settings=OpenCodeSettings,
    programs=("opencode",),
    project_marks=(".opencode", "opencode.json", "opencode.jsonc"),
    shell_variable="OPENCODE",
    reload="Restart OpenCode.",
)
