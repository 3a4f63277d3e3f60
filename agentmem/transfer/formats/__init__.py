"""One reader for each format. `discover.py` lists them."""
