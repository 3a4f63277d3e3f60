"""Commands that pass memories to a team, an organisation or another tool."""
