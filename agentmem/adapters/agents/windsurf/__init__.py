"""Support for Windsurf."""
