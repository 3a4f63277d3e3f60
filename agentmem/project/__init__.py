"""Which project a folder belongs to, and what git says about it."""
