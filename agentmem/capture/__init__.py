"""Create memories from session transcripts and pull requests, and find contradictions."""
