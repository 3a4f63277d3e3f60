"""Support for Claude Desktop."""

from agentmem.adapters.spec import AgentSpec

SPEC = AgentSpec(
    adapter="claude_desktop.adapter:ClaudeDesktop",
    client_names=("claude-ai",),
)
