"""Rank files and symbols for a task."""
