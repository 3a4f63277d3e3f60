"""Notice the guarded files that a shell or MCP call changed, by comparing before and after."""
