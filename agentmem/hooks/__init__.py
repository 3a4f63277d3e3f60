"""Handle the hook events of an agent's session: add context, and enforce guards."""
