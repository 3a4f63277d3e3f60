"""One folder for each agent. Its `__init__.py` holds the `SPEC` that names its other modules."""
