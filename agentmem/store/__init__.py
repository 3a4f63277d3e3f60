"""Memory files and their scopes: reading, writing, search, guards and staleness."""
