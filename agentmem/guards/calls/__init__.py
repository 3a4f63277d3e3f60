"""Check a tool call before it runs."""
