"""The SQLite cache of the memory files, and keeping it current."""
