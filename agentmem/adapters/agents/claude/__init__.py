"""Support for Claude Code."""

from agentmem.adapters.places import AgentFolder

FOLDER = AgentFolder(".claude", "CLAUDE_CONFIG_DIR")
