"""One editor per file format: parse to find the place, splice text, parse again to check.

The splicers are hand-written because install must leave every other byte of a person's file as it
was, and clean must restore the file exactly. No library that was tried does so: each writes a
parsed tree back, and changes some comments, quotes, indentation or line ends on the way. Libraries
still decide what is valid and what it means (json, tomllib, ruamel.yaml), and `ConfigDocument`
refuses an edit that changes any other value.
"""
