"""Every agent. An adapter's module is imported only when it is asked for."""

from collections.abc import Iterable
from importlib import import_module

from agentmem.adapters.adapter import Adapter
from agentmem.adapters.payloads import Payload
from agentmem.base.errors import UsageError, did_you_mean
from agentmem.base.host import Host

_CLASSES = {
    "claude": "claude:Claude",
}
NAMES = tuple(_CLASSES)
ALIASES = {"claude-code": "claude"}

# How each agent's `clientInfo.name` starts, in lower case.
_CLIENTS = {
    "claude-code": "claude",
}


def find(name: str) -> Adapter | None:
    target = _CLASSES.get(ALIASES.get(name, name))
    if target is None:
        return None
    module, attribute = target.split(":")
    adapter: Adapter = getattr(import_module(f"agentmem.adapters.{module}"), attribute)()
    return adapter


def get(name: str) -> Adapter:
    """The adapter that a person named."""
    adapter = find(name.lower())
    if adapter is None:
        hint = did_you_mean(name, NAMES) or f"The agents are: {', '.join(NAMES)}."
        raise UsageError(f"there is no agent called {name}", hint)
    return adapter


def named(names: Iterable[str]) -> list[Adapter]:
    """The adapters for these names, each once."""
    return list({adapter.name: adapter for adapter in map(get, names)}.values())


def every() -> list[Adapter]:
    return named(NAMES)


def sender(agent: str, payload: Payload, host: Host) -> Adapter | None:
    """The agent that really ran `agentmem hook AGENT`. None for an unknown one."""
    adapter = find(agent)
    return adapter and find(adapter.real_sender(payload, host))


def for_client(client: str) -> Adapter | None:
    """The agent behind an MCP client's name."""
    matches = (name for start, name in _CLIENTS.items() if client.lower().startswith(start))
    return find(next(matches, ""))
