"""Read-only queries built on a Store: listings, statistics and search across projects."""
