"""Formats a conflict copy for the terminal."""

from difflib import unified_diff

from agentmem.cli.command import View
from agentmem.store.format.writer import render
from agentmem.store.store import Store
from agentmem.store.write.conflicts import Conflict

_STYLES = {"-": "red", "+": "green"}
_MAX_LINES = 60


def conflict_view(store: Store, conflict: Conflict) -> View:
    """Show how a conflict copy differs from the text in use."""
    from rich.text import Text

    deleted = "" if conflict.current else " (deleted)"
    yield Text(f"- current: {store.host.display(conflict.path)}{deleted}", _STYLES["-"])
    yield Text(f"+ copy:    {store.host.display(conflict.copy.path)}", _STYLES["+"])
    current, copy = (
        render(memory).decode().splitlines() if memory else []
        for memory in (conflict.current, conflict.copy)
    )
    lines = [line for line in list(unified_diff(current, copy))[2:] if not line.startswith("@@")]
    yield ""
    yield from (Text(line, _STYLES.get(line[0], "dim")) for line in lines[:_MAX_LINES])
    if len(lines) > _MAX_LINES:
        yield f"… and {len(lines) - _MAX_LINES:,} more lines"
    if not lines:
        yield "They say the same."
