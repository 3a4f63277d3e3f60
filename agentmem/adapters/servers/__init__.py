"""The neutral description of an MCP server, and the terms in which agents describe theirs."""
