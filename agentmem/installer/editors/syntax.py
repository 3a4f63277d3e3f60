"""What the editor of a structured format provides."""

from typing import Any, Protocol

# Keys of tables and indexes of lists, from the root of a document.
KeyPath = tuple[str | int, ...]
Span = tuple[int, int]


class Unparsable(Exception):
    """The text breaks its format's rules at `offset`."""

    def __init__(self, reason: str, offset: int) -> None:
        super().__init__(reason)
        self.offset = offset


class Syntax(Protocol):
    """Functions from text to text. `ConfigDocument` checks each result, and refuses a wrong one."""

    def load(self, text: str, section: str | None) -> Any:
        """The data, or None if there is none. If a top-level `section` is named, the others may
        be given as digests, which only serve to show that they have not changed."""

    def span(self, text: str, path: KeyPath) -> Span | None:
        """Where the value at `path` is, if it is written in one piece."""

    def add(self, text: str, path: KeyPath, value: Any) -> str:
        """Add the last member of an existing table or list. Path `()` starts the document."""

    def replace(self, text: str, path: KeyPath, value: Any) -> str: ...

    def remove(self, text: str, path: KeyPath) -> str:
        """The exact inverse of `add`."""
