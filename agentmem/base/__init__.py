"""Utilities for every other package: host, settings, errors, files, locks and processes."""
