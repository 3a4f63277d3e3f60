"""The agent-neutral description of an MCP server."""

from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple

from agentmem.adapters.servers.values import Template, Variable
from agentmem.adapters.wildcards import matches_any

ServerTransport = Literal["stdio", "http", "sse"]
ServerField = Literal["command", "url", "env", "headers", "cwd"]
TimeoutKind = Literal["startup_timeout", "tool_timeout"]


class Slot(NamedTuple):
    """Where a value stands in a server."""

    field: ServerField
    key: str | int = ""  # a variable's or header's name, or a position in the command

    def __str__(self) -> str:
        if self.field == "command":
            return f"argument {self.key}" if self.key else "the command"
        return f"{self.field}.{self.key}" if self.key else self.field


class Access(NamedTuple):
    """How much of a server the model gets."""

    enabled: bool = True
    allowed: frozenset[str] | None = None  # None: every tool
    denied: frozenset[str] = frozenset()

    def offers(self, tool: str) -> bool:
        """Return whether the tool filter lets this tool through."""
        if matches_any(self.denied, tool):
            return False
        # Gemini CLI and Qwen Code also take `tool(arguments)`.
        return self.allowed is None or matches_any(
            (name.partition("(")[0] for name in self.allowed), tool
        )

    def within(self, other: "Access") -> "Access":
        """Return the access that is left when both limits apply."""
        enabled, denied = self.enabled and other.enabled, self.denied | other.denied
        lists = [each for each in (self.allowed, other.allowed) if each is not None]
        if not lists:
            return Access(enabled, None, denied)
        return Access(enabled, frozenset.intersection(*lists) - denied)


class ServerDefinition(NamedTuple):
    """How to reach a server, and how much of it to offer. It holds no login and no approval."""

    transport: ServerTransport = "stdio"
    command: tuple[Template, ...] = ()  # the program, then its arguments
    url: Template = ()
    env: Mapping[str, Template] = {}
    headers: Mapping[str, Template] = {}
    cwd: Template = ()
    access: Access = Access()
    timeouts: Mapping[TimeoutKind, float] = {}  # in seconds

    def values(self) -> Iterator[tuple[Slot, Template]]:
        yield from ((Slot("command", at), word) for at, word in enumerate(self.command))
        if self.url:
            yield Slot("url"), self.url
        yield from ((Slot("env", name), value) for name, value in self.env.items())
        yield from ((Slot("headers", name), value) for name, value in self.headers.items())
        if self.cwd:
            yield Slot("cwd"), self.cwd

    def variables(self) -> list[Variable]:
        parts = (part for _, value in self.values() for part in value)
        return list(dict.fromkeys(part for part in parts if isinstance(part, Variable)))

    def map(self, change: Callable[[Slot, Template], Template]) -> "ServerDefinition":
        """Return a copy with `change` applied to each value."""
        return self._replace(
            command=tuple(change(Slot("command", at), v) for at, v in enumerate(self.command)),
            url=self.url and change(Slot("url"), self.url),
            env={k: change(Slot("env", k), v) for k, v in self.env.items()},
            headers={k: change(Slot("headers", k), v) for k, v in self.headers.items()},
            cwd=self.cwd and change(Slot("cwd"), self.cwd),
        )

    def __repr__(self) -> str:
        return f"<ServerDefinition {self.transport}>"  # its values may be secrets
