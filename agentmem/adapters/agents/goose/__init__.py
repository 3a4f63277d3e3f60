"""Support for Goose."""
