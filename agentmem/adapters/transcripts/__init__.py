"""Read any agent's transcript as one stream of agent-neutral events."""
