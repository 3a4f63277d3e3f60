"""Reads what is really wired, and runs it."""
