"""Terminal renderings that several commands share."""
