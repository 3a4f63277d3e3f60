"""One memory shared by every AI coding agent you use."""

__version__ = "0.1.0"
