"""A person's own set-up: find it in each agent, share it, and carry it to another machine."""
