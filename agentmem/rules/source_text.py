"""What was read from one source file, as the index keeps it. Hooks import this, and no parser."""

from typing import NamedTuple

from agentmem.store.index import linked
from agentmem.store.store import Store

FILE_KEY = "file "
# Raise it when `SourceText` changes, so that every file is read again.
FORMAT = 2

# A title, description, text and line, and a word such as "Proposed" if it is not yet decided.
SourceSection = tuple[str, str, str, int, str]


class SourceText(NamedTuple):
    """What one file holds. It is cached as JSON."""

    sections: list[SourceSection]
    # The globs to which they apply. Empty means the whole project.
    globs: list[str]
    # Where each distinct line ends, in bytes.
    lines: dict[str, int]
    imports: list[str]
    # Why some or all of it is left out.
    problem: str = ""
    # All that may be passed on, if it is an instruction file of the root with rules of its own.
    whole: str = ""


def stored_text(store: Store, path: str) -> SourceText:
    """Return what was last read from a file."""
    cached = linked.recalled(store.index.db, FILE_KEY + path)
    return SourceText(*cached[1]) if cached else SourceText([], [], {}, [])
