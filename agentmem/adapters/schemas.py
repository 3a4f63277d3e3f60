"""Parts of the JSON Schemas that say what each agent accepts in an entry."""

from collections.abc import Mapping
from typing import Any

ConfigSchema = Mapping[str, Any]

TEXT: ConfigSchema = {"type": "string", "minLength": 1}
TEXTS: ConfigSchema = {"type": "array", "items": {"type": "string"}}
VARIABLES: ConfigSchema = {"type": "object", "additionalProperties": {"type": "string"}}
SWITCH: ConfigSchema = {"type": "boolean"}
DURATION: ConfigSchema = {"type": "number", "exclusiveMinimum": 0}


def table(*required: str, **fields: ConfigSchema) -> ConfigSchema:
    """Return an object's schema. Other keys are allowed, since users add their own."""
    return {"type": "object", "required": list(required), "properties": fields}


def one_of(*choices: object) -> ConfigSchema:
    return {"enum": list(choices)}


def list_of(item: ConfigSchema) -> ConfigSchema:
    return {"type": "array", "items": item, "minItems": 1}


HANDLER = table("type", "command", type=one_of("command"), command=TEXT, timeout=DURATION)
GROUP = table("hooks", matcher=TEXT, hooks=list_of(HANDLER))
