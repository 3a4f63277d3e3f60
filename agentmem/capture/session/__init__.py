"""Capture one agent session from its transcript. `run.py` is the entry point."""
