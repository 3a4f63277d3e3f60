"""The folder of `setup export` and `setup apply`."""
