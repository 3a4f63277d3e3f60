"""The scripted model, and the type of its replies."""

from agentmem.adapters.driver import Turn
from agentmem.doctor.live.scripted_model import ScriptedModel

__all__ = ["ScriptedModel", "Turn"]
