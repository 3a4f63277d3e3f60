"""A running MCP server answers the prompt hook, which then loads neither the store nor a model."""
