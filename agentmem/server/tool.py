"""Declaring an MCP tool: a flat schema, and a function from a ToolCall to an Answer."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from agentmem.adapters.places import READ_TOOL
from agentmem.api.memories import Memories
from agentmem.base.host import Host
from agentmem.store.store import Store

ToolSchema = dict[str, Any]
Effect = Literal["reads", "adds", "destroys"]


class ToolCall(NamedTuple):
    """What a tool's function is given."""

    # Checked against the schema, without unknown arguments and nulls.
    arguments: dict[str, Any]
    host: Host
    # The agent that is calling, such as `claude`.
    agent: str
    # Opens the project's store with an agent's rights. Raises if the project is unclear.
    store: Callable[[], Store]
    # The names of arguments that the tool does not have.
    ignored: tuple[str, ...] = ()

    @property
    def memories(self) -> Memories:
        """The API's operations, on that store."""
        return Memories.from_store(self.store())


class Answer(NamedTuple):
    """What a tool's function returns."""

    # Short text for the model.
    text: str
    # The CLI's JSON shape, sent only by `agentmem mcp --json`.
    data: dict[str, Any]


ToolFunction = Callable[[ToolCall], Answer]


class Tool(NamedTuple):
    name: str
    description: str
    properties: Mapping[str, ToolSchema]
    required: tuple[str, ...]
    effect: Effect
    # Whether it is offered by default. Each offered tool costs tokens in every request.
    core: bool
    # Runs in a worker thread.
    run: ToolFunction

    @property
    def preapproved(self) -> bool:
        """Whether a plain `install` lets agents call it without asking."""
        return self.name == READ_TOOL

    @property
    def schema(self) -> ToolSchema:
        properties = {**self.properties, "project_path": {"type": "string"}}
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": properties, **required}


def tool(
    description: str,
    properties: Mapping[str, ToolSchema],
    *,
    effect: Effect,
    required: tuple[str, ...] = (),
    core: bool = True,
) -> Callable[[ToolFunction], Tool]:
    """Declare a tool that is named after its function."""
    return lambda run: Tool(run.__name__, description, properties, required, effect, core, run)


# The functions below build the JSON schema of one argument.


def text(description: str = "", **rules: Any) -> ToolSchema:
    return _schema("string", description, rules)


def texts(description: str = "", **rules: Any) -> ToolSchema:
    return _schema("array", description, {"items": {"type": "string"}, **rules})


def integer(description: str = "", **rules: Any) -> ToolSchema:
    return _schema("integer", description, rules)


def boolean(description: str = "") -> ToolSchema:
    return _schema("boolean", description, {})


def mapping(description: str = "") -> ToolSchema:
    return _schema("object", description, {})


def _schema(kind: str, description: str, rules: ToolSchema) -> ToolSchema:
    return {"type": kind, **rules, **({"description": description} if description else {})}
