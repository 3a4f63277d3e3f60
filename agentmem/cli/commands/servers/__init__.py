"""The commands for the person's own MCP servers."""
