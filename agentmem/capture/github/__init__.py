"""Propose team memories from a GitHub pull request."""
