"""The record of Windsurf: where it keeps each kind of item."""

from collections.abc import Iterator
from pathlib import Path

from agentmem.adapters.agent import Agent, Instructions, Servers
from agentmem.adapters.agent_settings import AgentSettings, NamedServer
from agentmem.adapters.agents.windsurf.hooks import WindsurfHooks
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.places import (
    ALLOW_LIST,
    Approval,
    ConfigFile,
    HookPlace,
    InstructionPlace,
    ServerPlace,
    Target,
    allow_rule,
    only_first_in_use,
)
from agentmem.adapters.prompts import Skills, Subagents, common_folder, folders, in_project
from agentmem.adapters.servers.dialect import (
    STDIO,
    Dialect,
    EntryForm,
    untyped_http,
    untyped_remote,
)
from agentmem.adapters.servers.values import ValueSyntax
from agentmem.adapters.switches import Restriction
from agentmem.base.host import Host
from agentmem.base.jsondata import text_list

_DIALECT = Dialect(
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
    login_keys=("oauthClientId", "oauthClientSecret", "oauthScopes", "oauthResource"),
    unverified=("disabledTools",),
)


_PROGRAMS = ("devin", "devin-desktop")


def _home(host: Host) -> Path:
    return (host.app_config if host.system == "windows" else host.xdg_config) / "devin"


def _cascade_home(host: Host) -> Path:
    return host.home / ".codeium" / "windsurf"


def _config(target: Target) -> ConfigFile:
    return ConfigFile(target.folder(_home(target.host), ".devin") / "config.json", "jsonc")


def _is_cascade(target: Target) -> bool:
    """Return whether only the older editor is installed. Its folder survives an upgrade."""
    host = target.host
    upgraded = _home(host).exists() or any(map(host.which, _PROGRAMS))
    return target.scope == "user" and _cascade_home(host).exists() and not upgraded


def _servers(target: Target) -> list[ServerPlace]:
    folders = [target.folder(_home(target.host), ".devin")]
    if target.scope == "user":
        folders.insert(0 if _is_cascade(target) else 1, _cascade_home(target.host))
    return only_first_in_use(ServerPlace(ConfigFile(f / "mcp_config.json")) for f in folders)


def _hooks(target: Target) -> list[HookPlace]:
    if target.scope == "project":
        return [HookPlace(ConfigFile(target.root / ".devin" / "hooks.v1.json"), key=())]
    return [] if _is_cascade(target) else [HookPlace(_config(target))]


def _instructions(target: Target) -> list[InstructionPlace]:
    if target.scope == "project":
        return [InstructionPlace(target.root / ".devin" / "rules", "file", "trigger: always_on")]
    host = target.host
    paths = [_home(host) / "AGENTS.md", _cascade_home(host) / "memories" / "global_rules.md"]
    if _is_cascade(target):
        paths.reverse()
    return only_first_in_use(map(InstructionPlace, paths))


def _skill_folders(target: Target) -> list[Path]:
    own = [_config(target).path.parent, target.folder(_cascade_home(target.host), ".windsurf")]
    if _is_cascade(target):
        own.reverse()
    return [folder / "skills" for folder in (*own, common_folder(target))]


def _approvals(target: Target) -> list[Approval]:
    if _is_cascade(target):
        return []
    approvals = [Approval(_config(target), ALLOW_LIST, f"mcp__{NAME}__*", all_tools=True)]
    if target.scope == "user":  # a project's rule would outrank each teammate's own
        approvals.append(allow_rule(_config(target)))
    return approvals


class WindsurfSettings(AgentSettings):
    def server_restrictions(self, server: NamedServer) -> Iterator[Restriction]:
        scopes = (self.target.at("project"), self.target.at("user"))
        for denied in self.layers(map(_config, scopes)).every("permissions", "deny"):
            access = server.after_denials(text_list(denied.value), f"mcp__{server.name}", "__")
            yield denied.tool_filter(access)


AGENT = Agent(
    name="windsurf",
    title="Windsurf",
    folders=lambda host: [_home(host), _cascade_home(host)],
    servers=Servers(_servers, _DIALECT),
    hooks=_hooks,
    instructions=Instructions(_instructions, all_of=("AGENTS.md", ".devin/rules/*.md")),
    skills=Skills(_skill_folders, manual_mark="triggers", limit_keys=("allowed-tools",)),
    subagents=Subagents(folders("agents", in_project(".devin")), suffix="/AGENT.md"),
    approvals=_approvals,
    protocol=WindsurfHooks(),
    settings=WindsurfSettings,
    ignore_files=(".devinignore", ".windsurfignore", ".codeiumignore", "~/.codeium/.codeiumignore"),
    programs=_PROGRAMS,
    project_marks=(".devin", ".windsurf", ".windsurfrules"),
    aliases=("devin",),
    client_names=("devin",),
    desktop=True,
    provider="Cognition",
    reload="Restart Devin Desktop (Windsurf), or start a new `devin` session.",
    limits="The older Cascade agent gets no hooks, only the server and a rule.",
)
