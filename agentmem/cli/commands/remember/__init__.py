"""Commands that save and change memories."""
