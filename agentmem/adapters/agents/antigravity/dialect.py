"""The server entries of Antigravity. It is not known to expand anything."""

from agentmem.adapters.servers.dialect import STDIO, Dialect, untyped_remote

DIALECT = Dialect(
    forms=(STDIO, *untyped_remote("serverUrl")),
    off_switches={"disabled": True},
    deny_key="disabledTools",
    login_keys=("oauth", "authProviderType"),
    unverified=("disabled", "disabledTools"),
)
