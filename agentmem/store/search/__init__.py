"""Rank memories for a text, and decide which match well enough to be recalled."""
