"""The part of the command line's grammar that the CLI and the guard hook share.

It is plain data and imports no argparse, so that a hook can load it cheaply.
"""
