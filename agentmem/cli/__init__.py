"""The command line. It parses arguments and prints results, and other packages do the work."""
