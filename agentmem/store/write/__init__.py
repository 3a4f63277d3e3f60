"""Every change to memories: validate, save, link, delete, restore."""
