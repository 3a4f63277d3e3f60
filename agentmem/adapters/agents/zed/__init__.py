"""Support for Zed."""

from agentmem.adapters.spec import AgentSpec

SPEC = AgentSpec(adapter="zed.adapter:Zed")
