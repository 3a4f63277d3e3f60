"""`doctor --live`: run the person's own agents against a scripted model."""
