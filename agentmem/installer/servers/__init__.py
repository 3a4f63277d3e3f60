"""The person's own MCP servers: read them from any agent, and write them to any other."""
