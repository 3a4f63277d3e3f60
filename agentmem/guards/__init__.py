"""Which guards are in force, what violates them, and how they are enforced."""
