"""Memories out as a backup, and in from a backup or from another tool."""
