"""Everything that is specific to an agent: its config files, hooks, transcripts and CLI."""
