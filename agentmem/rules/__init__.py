"""The `linked` scope: rule files, decision records and agents' own notes, read in place."""
