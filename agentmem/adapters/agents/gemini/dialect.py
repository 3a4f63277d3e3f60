"""The server entries of Gemini CLI."""

from agentmem.adapters.agents.gemini.adapter import Gemini
from agentmem.adapters.entries import ConfigFile, ConfigReader, Target
from agentmem.adapters.servers.definition import Access
from agentmem.adapters.servers.dialect import (
    MILLISECONDS,
    STDIO,
    AccessByName,
    Dialect,
    EntryForm,
    untyped_http,
)
from agentmem.adapters.servers.values import BRACES, Escape
from agentmem.base.jsondata import dig, text_list

_SYNTAX = BRACES._replace(bare=True)
# Variables and headers are expanded a second time, and only that pass knows an escape.
_EXPANDED_TWICE = _SYNTAX._replace(escape=Escape("$", "\\$", r"\\\$(?!\{)"))


def _outside_access(target: Target, read: ConfigReader) -> AccessByName:
    user, project = (Gemini().servers(target._replace(scope=s))[0] for s in ("user", "project"))
    settings = [read(user.file), read(project.file)]
    switches = read(ConfigFile(user.path.with_name("mcp-server-enablement.json")))
    off = {name.lower() for each in settings for name in text_list(each, "mcp", "excluded")}
    off |= {name for name in switches if dig(switches, name, "enabled") is False}
    allow_lists = [{n.lower() for n in text_list(each, "mcp", "allowed")} for each in settings]
    return lambda name: Access(
        name.lower() not in off and all(name.lower() in names for names in allow_lists if names)
    )


DIALECT = Dialect(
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
    outside_access=_outside_access,
    approval_keys=("trust",),
    login_keys=("oauth", "authProviderType", "targetAudience", "targetServiceAccount"),
)
