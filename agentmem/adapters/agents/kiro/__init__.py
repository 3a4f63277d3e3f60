"""Support for Kiro."""
