"""Checks that run the wired hooks and server."""
