"""Back up memories, import them from a backup or another tool, and export rule files."""
