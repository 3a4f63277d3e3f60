"""Parse a transcript's records, and extract the text of its messages."""

import json

from agentmem.base.jsondata import JsonObject, dicts_at
from agentmem.base.jsondata import text as text_at
from agentmem.base.limits import MIB

# Longer records are skipped: they hold an image or a tool's output.
LONGEST_RECORD = 4 * MIB


def prose_at(value: object, *keys: str) -> str:
    """Return a message's text, given either as a string or as a list of parts."""
    parts = (text_at(part, "text") for part in dicts_at(value, *keys) if not part.get("thought"))
    return text_at(value, *keys) or "\n".join(part for part in parts if part)


def without_blocks(text: str, *tags: str) -> str:
    """Return `text` without its `<tag>…</tag>` blocks. An unclosed one runs to the end."""
    for tag in tags:
        kept, position = [], 0
        while (start := text.find(f"<{tag}>", position)) >= 0:
            kept.append(text[position:start])
            end = text.find(f"</{tag}>", start)
            position = len(text) if end < 0 else end + len(tag) + 3
        text = "".join(kept) + text[position:]
    return text.strip()


def inside_block(text: str, tag: str) -> str:
    """Return the content of the first `<tag>` block, or all of `text` when it has none."""
    _, found, rest = text.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0] if found else text


def parse_record(line: object) -> JsonObject | None:
    """Parse a JSON object. Return None for anything else."""
    try:
        record = json.loads(line) if isinstance(line, str | bytes) else None
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
