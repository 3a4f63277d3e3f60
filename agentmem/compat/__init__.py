"""Keep the import paths and names of earlier releases working."""
