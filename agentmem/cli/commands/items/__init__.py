"""The commands for a person's own set-up."""
