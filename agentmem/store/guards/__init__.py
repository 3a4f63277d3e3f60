"""Which guards are in force, and what violates them."""
