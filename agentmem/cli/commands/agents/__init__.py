"""Commands that agents run."""
