"""The server entries of Codex CLI. It expands nothing, and has keys that name variables."""

from agentmem.adapters.servers.dialect import PLAIN_NAME, SECONDS, STDIO, Dialect, untyped_http

DIALECT = Dialect(
    forms=(STDIO, untyped_http()),
    headers_key="http_headers",
    cwd_key="cwd",
    timeouts={
        "startup_timeout": ("startup_timeout_sec", SECONDS),
        "tool_timeout": ("tool_timeout_sec", SECONDS),
    },
    name_pattern=PLAIN_NAME,
    forward_key="env_vars",
    bearer_key="bearer_token_env_var",
    header_variables_key="env_http_headers",
    inherits="few",
    off_switches={"enabled": False},
    allow_key="enabled_tools",
    deny_key="disabled_tools",
    approval_keys=("default_tools_approval_mode", "tools"),
    login_keys=("oauth", "scopes", "oauth_resource"),
    essential_keys=("http_headers_helper",),
)
