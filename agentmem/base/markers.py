"""The comment lines around the blocks that agentmem writes into people's Markdown files."""

_PREFIX = "agentmem"

# Patterns, left uncompiled because every hook imports this module.
MARKER_NAME = rf"{_PREFIX}[\w:]*:(?P<side>start|end)"
MARKER_OPENING = rf"<!--(?=[ \t]*{_PREFIX})"
ANY_BLOCK = (
    rf"(?ms)^<!-- {_PREFIX}:([\w:]*)start -->(?:(?!^<!-- {_PREFIX}:).)*^<!-- {_PREFIX}:\1end -->"
)


def marker_line(name: str) -> str:
    """Return the marker line that has this name."""
    return f"<!-- {name} -->"


# The block of memories that `export` writes, and the rule that `install` writes.
EXPORT_MARKERS = marker_line(f"{_PREFIX}:start"), marker_line(f"{_PREFIX}:end")
# How the comment in an export starts. A rule file that is wholly ours has no markers.
EXPORT_NOTICE = "<!-- Written by `agentmem export`"
RULE_MARKERS = marker_line(f"{_PREFIX}:rule:start"), marker_line(f"{_PREFIX}:rule:end")
# The instructions that `share` copies into a file that has text of its own.
SHARED_MARKERS = marker_line(f"{_PREFIX}:shared:start"), marker_line(f"{_PREFIX}:shared:end")

# The prompt of doctor's sessions. `capture --past` knows them by it.
DOCTOR_QUESTION = "When does the Zanzibar ferry leave, according to the timetable?"

# In a comment of every text file that is wholly ours.
MARK = "Written by agentmem. `agentmem clean` removes it."
