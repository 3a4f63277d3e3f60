"""Support for Codex CLI."""

from agentmem.adapters.places import AgentFolder

FOLDER = AgentFolder(".codex", "CODEX_HOME")
