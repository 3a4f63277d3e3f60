"""The record of Gemini CLI: where it keeps each kind of item."""

from pathlib import Path

from agentmem.adapters import schemas
from agentmem.adapters.agent import Agent, Instructions, OwnServerKeys, Servers
from agentmem.adapters.agents.gemini import config_folder, home
from agentmem.adapters.agents.gemini.hooks import GeminiHooks
from agentmem.adapters.agents.gemini.settings import GeminiSettings, settings_file
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.places import (
    READ_TOOL,
    Approval,
    CommandFolder,
    ConfigFile,
    HookPlace,
    ServerPlace,
    Target,
)
from agentmem.adapters.servers.dialect import MILLISECONDS, STDIO, Dialect, EntryForm, untyped_http
from agentmem.adapters.servers.values import BRACES, Escape
from agentmem.base.host import Host
from agentmem.base.markers import MARK

_SYNTAX = BRACES._replace(bare=True)
# Variables and headers are expanded a second time, and only that pass knows an escape.
_EXPANDED_TWICE = _SYNTAX._replace(escape=Escape("$", "\\$", r"\\\$(?!\{)"))


_DIALECT = Dialect(
    forms=(
        STDIO,
        untyped_http("httpUrl"),
        untyped_http(),
        EntryForm("sse", "url", ("sse", None)),
    ),
    cwd_key="cwd",
    timeouts={"tool_timeout": ("timeout", MILLISECONDS)},
    syntax=_SYNTAX,
    syntax_by_field={"env": _EXPANDED_TWICE, "headers": _EXPANDED_TWICE},
    expands_twice=True,
    inherits="public",
    dropped_env=r"(?:LD|DYLD|CORECLR)_\w+|NODE_(?:OPTIONS|PATH|CLI_FLAGS)|PYTHON(?:PATH|STARTUP)"
    r"|ELECTRON_RUN_AS_NODE|RUBY(?:OPT|LIB)|PERL5\w+|(?:BASH_)?ENV|_?JAVA_(?:TOOL_)?OPTIONS"
    r"|CLASSPATH|DOTNET_STARTUP_HOOKS",
    allow_key="includeTools",
    deny_key="excludeTools",
    approval_keys=("trust",),
    login_keys=("oauth", "authProviderType", "targetAudience", "targetServiceAccount"),
)


# At the lowest priority, so that the person's own rules come first.
_READ_POLICY = f"""\
# {MARK}
[[rule]]
mcpName = "{NAME}"
toolName = "{READ_TOOL}"
decision = "allow"
priority = 0
"""


def _folders(host: Host) -> list[Path]:
    folder = home(host)
    shared = any(folder.glob("antigravity*")) or (folder / "config").exists()  # with Antigravity
    return [folder / "settings.json"] if shared else [folder]


def _approvals(target: Target) -> list[Approval]:
    # It ignores a project's policies, and `tools.allowed` there would outrank a teammate's.
    if target.scope == "project":
        return []
    file = ConfigFile(home(target.host) / "policies" / f"{NAME}.toml", "toml")
    return [Approval(file, (), _READ_POLICY, "file")]


AGENT = Agent(
    name="gemini",
    title="Gemini CLI",
    folders=_folders,
    servers=Servers(
        lambda target: [ServerPlace(settings_file(target))],
        _DIALECT,
        OwnServerKeys(approve_all={"trust": True}, schemas={"trust": schemas.SWITCH}),
        home_variables=("${HOME}", "$HOME"),
    ),
    hooks=lambda target: [HookPlace(settings_file(target))],
    instructions=Instructions(export_file="GEMINI.md", all_of=("GEMINI.md",), imports="perhaps"),
    commands=CommandFolder(config_folder, suffix=".toml", arguments="{{args}}"),
    approvals=_approvals,
    protocol=GeminiHooks(),
    settings=GeminiSettings,
    ignore_files=(".geminiignore",),
    programs=("gemini",),
    project_marks=(".gemini", "GEMINI.md"),
    aliases=("gemini-cli",),
    shell_variable="GEMINI_CLI",
    provider="Google",
)
