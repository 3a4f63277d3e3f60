"""Memory files, scopes, project identity, search, guards and staleness."""
