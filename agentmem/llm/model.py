"""Ask a language model for JSON, and validate the reply against a schema."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from agentmem.base.errors import AgentmemError
from agentmem.base.limits import MIB, Limit
from agentmem.base.secrets import redact
from agentmem.base.validation import schema_problem

REPLY = Limit("model reply", 2 * MIB, "2 MiB")
# Each parse can read the whole reply, so without a limit malformed text takes quadratic time.
_MAX_CANDIDATES = 20


class ModelError(AgentmemError):
    """A model could not be run, or its reply could not be used."""

    code = "model"


class NoModel(ModelError):
    """No model is set up. Unlike a failed run, that may be what the user wants."""

    code = "no_model"


class LanguageModel(NamedTuple):
    """A model that is ready to be called, through any back end."""

    name: str
    # (instructions, text, seconds) -> the reply. Raises ModelError.
    complete: Callable[[str, str, float], str]
    timeout: float


def ask(
    model: LanguageModel, instructions: str, text: str, schema: dict[str, Any]
) -> dict[str, Any]:
    """Return the model's answer as an object that fits `schema`.

    The schema goes in the instructions, because that is the only way that every back end supports.
    Every request is made here, so no secret in `text` is sent.
    """
    shape = (
        f"Reply with one JSON object that fits this schema, and nothing else:\n{json.dumps(schema)}"
    )
    reply = model.complete(f"{instructions}\n\n{shape}", redact(text), model.timeout)
    problems = []
    for found in islice(_objects(reply), _MAX_CANDIDATES):
        if found is not None:
            problem = schema_problem(found, schema)
            if problem is None:
                return found
            problems.append(problem)
    raise ModelError(
        f"{model.name} did not reply as asked: {problems[0] if problems else 'no JSON object'}",
        "Try again, or choose another model with `agentmem model`.",
    )


def _objects(reply: str) -> Iterator[dict[str, Any] | None]:
    """Yield the object at each `{`, or None. Models put prose, fences and reasoning around JSON."""
    reply = reply.partition("</think>")[2] if reply.lstrip().startswith("<think>") else reply
    start = reply.find("{")
    while start >= 0:
        try:
            found, end = json.JSONDecoder().raw_decode(reply, start)
        except (ValueError, RecursionError):
            found, end = None, start + 1
        yield found
        start = reply.find("{", end)
