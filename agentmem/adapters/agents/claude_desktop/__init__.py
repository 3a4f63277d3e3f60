"""Support for Claude Desktop."""
