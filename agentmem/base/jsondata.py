"""Read values from JSON of unknown shape. A value of the wrong type counts as missing."""

from collections.abc import Mapping
from typing import Any

JsonObject = dict[str, Any]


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
