"""One module for each hook event. Its `handle` takes a `Request` and returns a `Reply`."""
