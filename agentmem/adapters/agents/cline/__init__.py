"""Support for Cline."""
