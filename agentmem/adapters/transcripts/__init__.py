"""Each agent's transcript as one neutral stream. Hooks import this file, so it stays light."""

# These agents give their hooks no transcript, so capture keeps one from the events themselves.
JOURNALLED = ("windsurf",)
