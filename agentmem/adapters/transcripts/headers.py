"""Read the small records in which agents say what a stored session is."""

from pathlib import Path

from agentmem.adapters.transcripts.records import LONGEST_RECORD, parse_record
from agentmem.base.jsondata import JsonObject


def first_record(path: Path) -> JsonObject:
    """Return the object on a file's first line, or the one that it holds. Empty if neither."""
    try:
        if not path.is_file():  # a pipe would hang
            return {}
        with path.open("rb") as file:
            line = file.readline(LONGEST_RECORD)
            return parse_record(line) or parse_record(line + file.read(LONGEST_RECORD)) or {}
    except OSError:
        return {}
