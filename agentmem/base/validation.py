"""Check data against a JSON schema, and say in plain words what does not fit."""

import json
from collections.abc import Mapping
from typing import Any

from agentmem.base.text import one_line

# jsonschema's messages for these rules name keys. Its others quote a value, which may be a secret.
_ABOUT_KEYS = ("required", "dependentRequired", "additionalProperties")
_DEMANDS = {
    "type": "must be of type",
    "const": "must be",
    "enum": "must be one of",
    "minimum": "must be at least",
    "maximum": "must be at most",
    "minLength": "must have a length of at least",
    "minItems": "must have a length of at least",
    "maxLength": "must have a length of at most",
    "maxItems": "must have a length of at most",
    "pattern": "must match",
}


def schema_problem(data: object, schema: Mapping[str, Any]) -> str | None:
    """Describe the first fault of `data`, such as "tags[1] must be of type string".

    Items are counted from 1. For a rule that is hard to read, a part of the schema can give its own
    words: `"messages": {"oneOf": "must have a command or a URL"}`.
    """
    from jsonschema import Draft202012Validator  # slow to import  # noqa: PLC0415

    error = next(Draft202012Validator(schema).iter_errors(data), None)
    if error is None:
        return None
    steps = (f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in error.absolute_path)
    field = one_line("".join(steps).removeprefix("."), 80)
    rule, limit = str(error.validator), error.validator_value
    if rule in _ABOUT_KEYS:
        return f"{field}: {error.message}" if field else error.message
    own_words = error.schema.get("messages", {}) if isinstance(error.schema, Mapping) else {}
    demand = _DEMANDS.get(rule, f"must fit the rule {rule}:")
    shown = limit if isinstance(limit, str) else json.dumps(limit)
    return f"{field or 'it'} {own_words.get(rule, f'{demand} {shown}')}"
