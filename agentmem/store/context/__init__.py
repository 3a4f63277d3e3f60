"""The text about memories that a model reads."""
