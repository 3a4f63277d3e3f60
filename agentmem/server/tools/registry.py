"""The list of MCP tools, and their descriptions for `tools/list`."""

from typing import Any

from agentmem.server.tool import Tool
from agentmem.server.tools import code, model, read, transfer, write

_MODULES = (read, write, transfer, code, model)
TOOLS = [each for module in _MODULES for each in vars(module).values() if isinstance(each, Tool)]

# Claude Code loads these in full. Of other tools, the model sees only names until it asks.
_ALWAYS_LOADED = ("memory_search", "memory_read", "memory_write")


def offered(tool_set: str) -> list[Tool]:
    """The tools of the set `core` or `all`."""
    return [tool for tool in TOOLS if tool.core or tool_set == "all"]


def describe(tool: Tool) -> dict[str, Any]:
    hints = {
        "readOnlyHint": tool.effect == "reads",
        "destructiveHint": tool.effect == "destroys",
        "openWorldHint": False,
    }
    meta = {"_meta": {"anthropic/alwaysLoad": True}} if tool.name in _ALWAYS_LOADED else {}
    about = {"name": tool.name, "description": tool.description}
    return {**about, "inputSchema": tool.schema, "annotations": hints, **meta}
