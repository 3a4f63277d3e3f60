"""Plan, show, apply and undo changes to the agents' config files."""
