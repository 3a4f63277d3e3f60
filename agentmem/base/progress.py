"""The callback through which slow work reports its progress."""

from collections.abc import Callable

# Called with how much is done, and how much there is in all.
Progress = Callable[[int, int], None]
