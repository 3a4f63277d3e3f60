"""The forms that an item takes in a file: a key, a list item, a block, a whole file or a link."""
