"""Support for Qwen Code."""

from agentmem.adapters.places import AgentFolder

FOLDER = AgentFolder(".qwen", "QWEN_HOME")
