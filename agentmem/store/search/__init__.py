"""Which memories match a text, in what order, and whether well enough to be recalled."""
