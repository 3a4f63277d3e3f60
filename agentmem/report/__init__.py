"""The page that `agentmem report` writes: its contents, markup, style and scripts."""
