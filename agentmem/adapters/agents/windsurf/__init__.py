"""Support for Windsurf: Devin Desktop, the `devin` CLI, and the older editor with Cascade."""
