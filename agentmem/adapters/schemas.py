"""Parts of the JSON Schemas that say what each agent accepts in an entry."""

from agentmem.adapters.entries import Schema

TEXT: Schema = {"type": "string", "minLength": 1}
TEXTS: Schema = {"type": "array", "items": {"type": "string"}}
VARIABLES: Schema = {"type": "object", "additionalProperties": {"type": "string"}}
SWITCH: Schema = {"type": "boolean"}
DURATION: Schema = {"type": "number", "exclusiveMinimum": 0}


def table(*required: str, **fields: Schema) -> Schema:
    """An object. Other keys are allowed, since people add their own to our entries."""
    return {"type": "object", "required": list(required), "properties": fields}


def one_of(*choices: object) -> Schema:
    return {"enum": list(choices)}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item, "minItems": 1}


def server(*required: str, **fields: Schema) -> Schema:
    return table("command", *required, command=TEXT, args=TEXTS, env=VARIABLES, **fields)


HANDLER = table("type", "command", type=one_of("command"), command=TEXT, timeout=DURATION)
GROUP = table("hooks", matcher=TEXT, hooks=list_of(HANDLER))
