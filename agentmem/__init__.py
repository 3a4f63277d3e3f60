"""One memory shared by every AI coding agent you use."""

from agentmem.compat import finder as _finder

__version__ = "0.1.0"

_finder.install()
