"""Commands that list, search and show memories."""
