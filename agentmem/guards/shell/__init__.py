"""Work out what a shell command reads and writes. This stops mistakes; it is not a sandbox."""
