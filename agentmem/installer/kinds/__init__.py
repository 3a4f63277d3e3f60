"""One module for each kind of item. An item turns an agent's places into entries."""
