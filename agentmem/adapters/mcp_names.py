"""Which server and tool an agent's name for an MCP call stands for."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

# Ends a name that the agent has cut short.
CUT = "…"
# Longer than any name that a model's API accepts.
_MAX_LENGTH = 300


class McpTool(NamedTuple):
    """One reading of a call's name. `server` is empty where the agent does not tell it."""

    server: str
    tool: str


def readings(name: str, separator: str = "__", prefix: str = "mcp__") -> list[McpTool]:
    """Return each way to read `PREFIX SERVER SEPARATOR TOOL`. Both names can hold the separator."""
    if not name.startswith(prefix):
        return []
    joined = name.removeprefix(prefix)[:_MAX_LENGTH]
    places = (at for at in range(1, len(joined)) if joined.startswith(separator, at))
    return [McpTool(joined[:at], joined[at + len(separator) :]) for at in places]


def unhashed_readings(name: str, hash_pattern: str, longest: int) -> list[McpTool]:
    """Like `readings`, for an agent that adds a hash to a name which it changes or cuts."""
    plain = re.sub(hash_pattern, "", name)
    if plain == name:
        return readings(name)
    return readings(name) + readings(plain + CUT if len(name) == longest else plain)


def first_match(patterns: Iterable[str], called: Iterable[McpTool]) -> str | None:
    """Return the first pattern, `mcp__SERVER__TOOL`, that matches a reading of the call."""
    plain = [McpTool(*map(_plain, each)) for each in called]
    for pattern in patterns:
        if any(_matches(wanted, each) for wanted in readings(_plain(pattern)) for each in plain):
            return pattern
    return None


def _matches(wanted: McpTool, called: McpTool) -> bool:
    # Without the server, `mcp__browser__*` would stop the tools of every other.
    names_only_the_tool = not called.server and "*" not in wanted.tool
    is_server = names_only_the_tool or _matches_name(wanted.server, called.server)
    return is_server and _matches_name(wanted.tool, called.tool)


def _matches_name(pattern: str, name: str) -> bool:
    left = name.removesuffix(CUT)
    if fnmatchcase(left, pattern):
        return True
    # What was cut off is unknown, so the starts are compared. `*_all` has none.
    start, star, _ = pattern.partition("*")
    is_comparable = left != name and bool(start)
    return is_comparable and (start.startswith(left) or (bool(star) and left.startswith(start)))


def _plain(name: str) -> str:
    """Remove what the agents change in a name: its case, and which punctuation it has."""
    return re.sub(f"[^a-z0-9*{CUT}]", "_", name.lower())
