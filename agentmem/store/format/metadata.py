"""Read nested front-matter values as plain JSON data of bounded size."""

import json
import math
from contextlib import suppress
from typing import Any

from agentmem.base.errors import Invalid
from agentmem.base.limits import NESTING
from agentmem.base.text import one_line

# Aliases can make a few lines stand for billions of values.
_MAX_VALUES = 10_000
_MAX_CHARACTERS = 256 * 1024


def read_nested(first: str, more: list[str]) -> Any:
    try:
        value = json.loads(first) if not more else _from_yaml(first, more)
    except (ValueError, RecursionError):  # what we write is JSON, which avoids the YAML import
        value = _from_yaml(first, more)
    check_plain(value)
    return value


def check_plain(value: Any, depth: int = 1) -> None:
    """Refuse what JSON cannot hold, and what is nested too deeply."""
    if isinstance(value, float) and not math.isfinite(value):
        raise Invalid(f"{value} is not a number that JSON can hold", "Write it as text.")
    if isinstance(value, dict | list):
        NESTING.check(depth, "the metadata", "Flatten it.")
        for child in value.values() if isinstance(value, dict) else value:
            check_plain(child, depth + 1)


def _from_yaml(first: str, more: list[str]) -> Any:
    from ruamel.yaml import YAML  # noqa: PLC0415
    from ruamel.yaml.error import YAMLError  # noqa: PLC0415

    text = "\n".join([f"value: {first.strip()}", *(line.expandtabs(2) for line in more)])
    if len(text) > _MAX_CHARACTERS:
        raise Invalid("it is too long to read as YAML", "Shorten it.")
    try:
        # Composing builds nodes only: no tag is ever turned into an object.
        root = YAML(typ="safe", pure=True).compose(text)
        return _NodeConverter().plain(root.value[0][1], 1)
    except RecursionError:
        NESTING.check(NESTING.most + 1, "the metadata", "Flatten it.")
    except (YAMLError, ValueError, OverflowError) as error:
        cause = one_line(getattr(error, "problem", None) or str(error), 120)
        raise Invalid(f"it is not valid YAML ({cause})", "Correct it.") from None


class _NodeConverter:
    def __init__(self) -> None:
        self.values = 0
        self.characters = 0

    def plain(self, node: Any, depth: int) -> Any:
        self.values += 1
        self.characters += len(node.value)
        if self.values > _MAX_VALUES or self.characters > 2 * _MAX_CHARACTERS:
            raise Invalid("its YAML aliases expand too far", "Write the values out.")
        if node.id == "scalar":
            return node.value if node.style else _typed(node.value)
        NESTING.check(depth, "the metadata", "Flatten it.")
        if node.id == "sequence":
            return [self.plain(item, depth + 1) for item in node.value]
        return {
            key.value if key.id == "scalar" else "?": self.plain(value, depth + 1)
            for key, value in node.value
        }


def _typed(text: str) -> Any:
    """Convert a scalar only if JSON writes it the same way: `1.10`, `0755` and `no` stay text."""
    with suppress(ValueError):
        value = json.loads(text or "null")
        if json.dumps(value, allow_nan=False) == (text or "null"):
            return value
    return text
