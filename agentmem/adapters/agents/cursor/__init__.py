"""Support for Cursor."""
