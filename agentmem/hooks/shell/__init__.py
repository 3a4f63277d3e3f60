"""What a shell command plainly reads and writes. It stops mistakes; it is no sandbox."""
