"""The language-model back ends."""
