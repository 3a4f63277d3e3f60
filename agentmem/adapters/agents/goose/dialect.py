"""The server entries of Goose. Its built-in extensions are in the same table."""

from agentmem.adapters.servers.dialect import SECONDS, Dialect, EntryForm
from agentmem.adapters.servers.values import ValueSyntax

_SYNTAX = ValueSyntax("${", bare=True)

DIALECT = Dialect(
    forms=(EntryForm("stdio", "cmd", ("stdio",)), EntryForm("http", "uri", ("streamable_http",))),
    env_key="envs",
    cwd_key="cwd",
    timeouts={"tool_timeout": ("timeout", SECONDS)},
    name_key="name",
    required={"enabled": True, "description": ""},
    has_other_entries=True,
    syntax_by_field={"url": _SYNTAX, "headers": _SYNTAX, "cwd": _SYNTAX},
    forward_key="env_keys",
    expands_only_forwarded=True,
    keeps_unset=True,
    dropped_env=r"PATH(?:EXT)?|SYSTEMROOT|WINDIR|COMSPEC|APPINIT_DLLS|(?:LD|DYLD)_\w+"
    r"|PYTHON(?:PATH|HOME)|NODE_OPTIONS|RUBYOPT|GEM_(?:PATH|HOME)|CLASSPATH",
    off_switches={"enabled": False},
    allow_key="available_tools",
    allow_all=(),
    login_keys=("client_id", "client_secret_key", "scopes"),
    essential_keys=("<<",),  # a YAML merge, which may bring in any other key
)
