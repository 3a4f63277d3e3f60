"""The SQLite index of symbols, and keeping it current."""
