"""Enforce the guards on a tool call, and at the end of a turn."""
