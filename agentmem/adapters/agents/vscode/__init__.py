"""Support for VS Code with GitHub Copilot."""
