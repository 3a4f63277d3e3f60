"""Symbols, the call graph, and context within a token budget."""
