"""Validates a tool call's arguments, which the SDK's low-level server does not do."""

from typing import TYPE_CHECKING, Any

from agentmem.base.errors import Invalid
from agentmem.base.text import one_line
from agentmem.server.coercion import coerce
from agentmem.server.tool import ToolSchema

if TYPE_CHECKING:
    from jsonschema.exceptions import ValidationError

_ADDED_BY_AGENTS = ("wait_for_previous",)


def checked(arguments: dict[str, Any], schema: ToolSchema) -> dict[str, Any]:
    """Return the normalized arguments, or raise Invalid if they do not fit the schema."""
    from jsonschema import Draft202012Validator  # imported late, to keep the start quick
    from jsonschema.exceptions import best_match

    normalized: dict[str, Any] = coerce(arguments, schema)
    if error := best_match(Draft202012Validator(schema).iter_errors(normalized)):
        raise Invalid(_describe(error), "Correct it, and call again.", code="invalid_argument")
    return normalized


def ignored(arguments: dict[str, Any], schema: ToolSchema) -> tuple[str, ...]:
    """Return the names of unknown arguments, except nulls and those that agents add themselves."""
    known = (*schema["properties"], *_ADDED_BY_AGENTS)
    return tuple(one_line(k, 40) for k, v in arguments.items() if k not in known and v is not None)


def _describe(error: "ValidationError") -> str:
    """Describe the error without quoting the value, which may be huge or a secret."""
    field = one_line(".".join(map(str, error.absolute_path)), 80)
    if error.validator == "required":
        return f"{field}: {error.message}" if field else error.message
    rules = {
        "enum": "must be one of",
        "type": "must be of type",
        "minimum": "must be at least",
        "maximum": "must be at most",
    }
    rule = rules.get(str(error.validator), f"breaks the rule {error.validator}")
    return f"{field} {rule} {error.validator_value}"
