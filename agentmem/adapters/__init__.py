"""One module per agent: where its config is, what goes in it, how it speaks."""
