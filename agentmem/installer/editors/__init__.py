"""One editor per file format: parse to find the place, splice text, parse again to check.

No library that was tried writes a parsed tree back with every other byte in place.
"""
