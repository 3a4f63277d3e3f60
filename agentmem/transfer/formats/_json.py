"""Parse JSON and read typed values from it, with errors that never quote a value.

A value could be a secret. jsonschema quotes values, and would take longer to validate 100,000
records than importing them does.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from agentmem.base.dates import format_timestamp, parse_date
from agentmem.base.errors import AgentmemError, Invalid, TooLarge
from agentmem.base.files import read_limited
from agentmem.base.limits import CONFIG_FILE, NESTING
from agentmem.base.text import decode
from agentmem.store.values import split_list
from agentmem.store.write.validation import check_no_secret

T = TypeVar("T")
Object = Mapping[str, Any]

_TYPE_NAMES = {str: "text", bool: "true or false", dict: "an object", list: "a list"}
# As seconds this is the year 5138, so a larger Unix time is in milliseconds.
_MILLISECONDS_THRESHOLD = 10**11


def parse_json(text: str, *, lines: bool = True) -> Any:
    """Parse JSON, or raise an error with the position. Without `lines`, give only the column."""
    if not text.strip():
        raise Invalid("it is empty")
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, " if lines else ""
        cause = f"{error.msg.removesuffix(' at')} at {where}column {error.colno}"
        raise Invalid(f"it is not valid JSON: {cause}", "Correct it there.") from None
    except ValueError:
        raise Invalid("it holds a number that is too long", "Write it as text.") from None
    except RecursionError:
        raise TooLarge(f"it is over the nesting limit of {NESTING.label}") from None


def tool_settings(path: Path) -> Object:
    """Read another tool's JSON settings. A missing or broken file counts as empty."""
    try:
        return as_object(parse_json(decode(read_limited(path, CONFIG_FILE))))
    except (OSError, AgentmemError):
        return {}


def as_object(value: Any) -> Object:
    if not isinstance(value, dict):
        raise Invalid("it is not a JSON object")
    return value


def field(record: Object, key: str, default: T) -> T:
    """Return a value that must have the type of `default`, or `default` if missing or null."""
    value = record.get(key)
    if value is not None and not isinstance(value, type(default)):
        raise Invalid(f"`{key}` must be {_TYPE_NAMES[type(default)]}")
    return default if value is None else value


def name(record: Object, key: str) -> str:
    """Read an id as text. Some tools write ids as numbers."""
    value = record.get(key)
    return str(value) if type(value) is int else field(record, key, "")


def texts(record: Object, key: str) -> list[str]:
    """Read a list of strings, which may be written as one comma-separated string."""
    value = record.get(key) or []
    if isinstance(value, str):
        return split_list(value)
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise Invalid(f"`{key}` must be a list of texts")
    return value


def date(record: Object, key: str) -> str | None:
    """Read a date that is written as text or as a Unix time."""
    value = record.get(key)
    if value is None or value == "":
        return None
    text = str(value)
    check_no_secret(key, text)
    if re.fullmatch(r"\d{9,14}(\.\d{1,9})?", text):
        seconds = float(text)
        return format_timestamp(seconds / 1000 if seconds > _MILLISECONDS_THRESHOLD else seconds)
    try:
        return parse_date(text)
    except Invalid as error:
        raise Invalid(f"`{key}`: {error.cause}", error.hint) from None
