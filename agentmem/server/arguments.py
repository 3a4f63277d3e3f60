"""Check a tool call's arguments, which the SDK's low-level server does not do.

An argument in the wrong JSON type is converted first, where it has only one meaning.
"""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from agentmem.base.errors import Invalid
from agentmem.base.jsondata import parse_json
from agentmem.base.text import one_line, switch
from agentmem.base.validation import schema_problem
from agentmem.server.tool import ToolSchema
from agentmem.store.values import split_list

# Lists of names, which a string separates with commas. In other lists an item may hold a comma.
_NAME_LISTS = ("files", "tags", "ids", "hints", "reads", "tools", "within")
# Free text, for which a list can only mean lines.
_PROSE = ("content", "summary", "next_steps", "query", "task")
# What models send for an argument that they mean to leave out.
_ABSENT = ("", "null", "undefined")
_MAX_LITERAL_LENGTH = 100_000
_ADDED_BY_AGENTS = ("wait_for_previous",)


def checked(arguments: dict[str, Any], schema: ToolSchema) -> dict[str, Any]:
    """Return the converted arguments, or raise Invalid if they do not fit the schema."""
    converted: dict[str, Any] = coerce(arguments, schema)
    if problem := schema_problem(converted, schema):
        raise Invalid(problem, "Correct it, and call again.", code="invalid_argument")
    return converted


def ignored(arguments: dict[str, Any], schema: ToolSchema) -> tuple[str, ...]:
    """Return the names of unknown arguments, except nulls and those that agents add themselves."""
    known = (*schema["properties"], *_ADDED_BY_AGENTS)
    return tuple(one_line(k, 40) for k, v in arguments.items() if k not in known and v is not None)


def coerce(value: Any, schema: ToolSchema, name: str = "") -> Any:
    """Return `value` in the type that `schema` asks for, or None if it stands for no value."""
    kind = schema.get("type")
    if value is None:
        return None
    if kind == "array":
        return _array(value, schema["items"], name)
    if kind == "string" and "enum" not in schema:
        return _string(value, name)
    if isinstance(value, str) and value.strip().lower() in _ABSENT:
        return None
    if kind == "object":
        return _object(value, schema)
    if kind == "boolean" and isinstance(value, str | int):
        return value if (parsed := switch(str(value))) is None else parsed
    if kind == "integer":
        return _integer(value)
    return value.strip().lower() if isinstance(value, str) and "enum" in schema else value


def _string(value: Any, name: str) -> Any:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value) if name in _PROSE or len(value) == 1 else value
    return str(value) if type(value) in (int, float) else value


def _integer(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\s*[-+]?\d{1,15}(\.0+)?\s*", value):
        value = float(value)
    return int(value) if type(value) is float and value % 1 == 0 else value


def _object(value: Any, schema: ToolSchema) -> Any:
    """Convert the known keys, and drop unknown ones and nulls, which some agents add."""
    value = _parsed(value) if isinstance(value, str) else value
    known = schema.get("properties")
    if not isinstance(value, dict) or not known:
        return value
    converted = {key: coerce(item, known[key], key) for key, item in value.items() if key in known}
    return {key: item for key, item in converted.items() if item is not None}


def _array(value: Any, items: ToolSchema, name: str) -> Any:
    if isinstance(value, list) and len(value) == 1 and _is_encoded_list(value[0]):
        value = value[0]
    if isinstance(value, str):
        if value.strip() and value.strip().lower() in _ABSENT:
            return None
        value = _strings_in(value, name) if items["type"] == "string" else _parsed(value)
    if isinstance(value, dict) and items["type"] == "object":
        value = [value]
    if not isinstance(value, list):
        return value
    return [coerce(item, items) for item in value if item is not None]


def _is_encoded_list(value: object) -> bool:
    """Whether `value` is a string that starts a list of strings, unlike `[slug]/page.tsx`."""
    return isinstance(value, str) and bool(re.match(r"""\s*\[\s*(["']|\]\s*$)""", value))


def _strings_in(text: str, name: str) -> list[Any]:
    if _is_encoded_list(text):
        if isinstance(parsed := _parsed(text), list):
            return parsed
        if name in _NAME_LISTS:
            hint = 'Send an array of strings, such as ["a", "b"].'
            raise Invalid(f"{name} is a malformed list", hint, code="invalid_argument")
    if name not in _NAME_LISTS:
        return [text] if text.strip() else []
    unquoted = re.fullmatch(r"\s*\[([^\[\]]*)\]\s*", text)
    return split_list(unquoted[1] if unquoted else text)


def _parsed(text: str) -> Any:
    """Parse a list or an object, written as JSON or as Python prints it. Else return `text`."""
    if isinstance(value := parse_json(text), list | dict):
        return value
    if len(text) <= _MAX_LITERAL_LENGTH:
        errors = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)
        with suppress(*errors):
            # Through JSON, which refuses the sets and bytes that Python allows.
            value = json.loads(json.dumps(ast.literal_eval(text.strip())))
            return value if isinstance(value, list | dict) else text
    return text
