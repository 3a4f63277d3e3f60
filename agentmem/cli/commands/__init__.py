"""The commands, grouped by their section of `agentmem --help`."""
