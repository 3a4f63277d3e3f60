"""Commands that query the code index."""
