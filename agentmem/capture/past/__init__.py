"""`capture --past`: find a project's earlier sessions, work out their cost, and capture them."""
