"""Commands that wire the agents and change settings."""
