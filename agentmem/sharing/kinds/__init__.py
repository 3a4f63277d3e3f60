"""One module for each kind of item: how it is found in an agent, and given to another."""
