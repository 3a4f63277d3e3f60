"""Read values from JSON of unknown shape. A value of the wrong type counts as missing."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

JsonObject = dict[str, Any]


def parse_json(source: str | bytes | bytearray, default: object = None) -> Any:
    """Return the value that a text holds, or `default` if it is not JSON."""
    try:
        return json.loads(source)
    except (ValueError, RecursionError):
        return default


def parse_object(source: object) -> JsonObject | None:
    """Return the object that a text holds, or None for anything else."""
    value = parse_json(source) if isinstance(source, str | bytes) else None
    return value if isinstance(value, dict) else None


def portable_json(value: Any) -> str:
    """Format a value as JSON that YAML takes too, and TOML if it is a string."""
    text = json.dumps(value, ensure_ascii=False)
    forbidden = "[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
    return re.sub(forbidden, lambda found: f"\\u{ord(found[0]):04x}", text)


def dig(data: object, *key: str) -> Any:
    """Return the value at a path of keys in nested objects, or None."""
    for name in key:
        if not isinstance(data, Mapping):
            return None
        data = data.get(name)
    return data


def dig_list(data: object, *key: str) -> list[Any]:
    """Return the list at a path of keys, or an empty one."""
    value = dig(data, *key)
    return value if isinstance(value, list) else []


def text(data: object, *key: str) -> str:
    """Return the string at a path of keys, or an empty one."""
    value = dig(data, *key)
    return value if isinstance(value, str) else ""


def text_list(data: object, *key: str) -> list[str]:
    """Return the strings in the list at a path of keys."""
    return [item for item in dig_list(data, *key) if isinstance(item, str)]


def dicts_at(value: object, *keys: str) -> list[JsonObject]:
    """Return the objects in the list at a path of keys."""
    return [item for item in dig_list(value, *keys) if isinstance(item, dict)]


def dig_table(data: object, *key: str) -> JsonObject:
    """Return the object at a path of keys, or an empty one."""
    value = dig(data, *key)
    return value if isinstance(value, dict) else {}


def texts_in(data: object) -> Iterator[str]:
    """Yield every string among the values, at any depth."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from texts_in(item)
