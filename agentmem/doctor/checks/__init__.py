"""Checks that only read files."""
