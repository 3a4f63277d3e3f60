"""Transcripts and pull requests in, proposed memories out."""
