"""Picking values out of JSON of unknown shape. A wrong type is the same as a missing value."""

import json

from agentmem.base.jsondata import JsonObject, dicts_at
from agentmem.base.jsondata import text as text_at
from agentmem.base.limits import MIB

# What is longer is an image or a tool's output.
LONGEST_RECORD = 4 * MIB


def prose_at(value: object, *keys: str) -> str:
    """A message's content, which is either text or a list of parts, some of them with text."""
    parts = (text_at(part, "text") for part in dicts_at(value, *keys) if not part.get("thought"))
    return text_at(value, *keys) or "\n".join(part for part in parts if part)


def without_blocks(text: str, *tags: str) -> str:
    """`text` without its `<tag>…</tag>` blocks. One that never closes runs to the end."""
    for tag in tags:
        kept, position = [], 0
        while (start := text.find(f"<{tag}>", position)) >= 0:
            kept.append(text[position:start])
            end = text.find(f"</{tag}>", start)
            position = len(text) if end < 0 else end + len(tag) + 3
        text = "".join(kept) + text[position:]
    return text.strip()


def inside_block(text: str, tag: str) -> str:
    """What the first `<tag>` block holds, or all of `text` when it has none."""
    _, found, rest = text.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0] if found else text


def parse_record(line: object) -> JsonObject | None:
    """A JSON object, or None for anything else."""
    try:
        record = json.loads(line) if isinstance(line, str | bytes) else None
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
