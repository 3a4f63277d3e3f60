"""What is kept on this machine besides memories, and how it expires and is forgotten."""
