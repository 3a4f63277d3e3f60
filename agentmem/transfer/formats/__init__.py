"""One reader for each format. `sources.py` lists them."""
