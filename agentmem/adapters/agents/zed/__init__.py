"""Support for Zed."""
