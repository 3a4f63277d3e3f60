"""Resolve imports and calls, and walk the call graph."""
