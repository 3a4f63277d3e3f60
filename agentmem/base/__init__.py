"""What every other package stands on: host, settings, errors, git, locks, files."""
