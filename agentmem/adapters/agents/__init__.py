"""One folder for each agent: its config files, hook dialect, transcripts and headless mode."""
