"""The tools that install approves, and the ways to approve them that several agents share."""

from agentmem.adapters.command_lines import NAME
from agentmem.adapters.places import Approval, ConfigFile

# A session starts with an index of titles, and the model opens a memory with this tool.
READ_TOOL = "memory_read"
# For clients that approve tools only by name. A test compares this with the server's core set.
CORE_TOOLS = (
    *("memory_list", "memory_search", "memory_read", "memory_write", "memory_update"),
    *("memory_delete", "memory_promote", "memory_handoff", "memory_link"),
    *("code_context", "code_symbol", "code_graph"),
)
ALLOW_LIST = ("permissions", "allow")


def allow_rule(file: ConfigFile, rule: str = f"mcp__{NAME}__{READ_TOOL}") -> Approval:
    """Return the tool's item in `permissions.allow`, by default as Claude Code writes it."""
    return Approval(file, ALLOW_LIST, rule)
