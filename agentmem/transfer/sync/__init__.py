"""`agentmem sync`: private memories travel through a git remote. Start at `run.py`."""
