"""Support for VS Code."""
