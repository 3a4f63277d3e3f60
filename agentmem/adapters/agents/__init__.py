"""One folder for each agent. Its `agent.py` holds the record that describes it, as `AGENT`."""
