"""Every agent. An adapter's module is imported only when it is asked for."""

from collections.abc import Iterable
from importlib import import_module

from agentmem.adapters.base import Adapter
from agentmem.adapters.payloads import Payload
from agentmem.base.errors import UsageError, did_you_mean
from agentmem.base.host import Host

_CLASSES = {
    "claude": "claude.adapter:Claude",
    "codex": "codex.adapter:Codex",
    "gemini": "gemini.adapter:Gemini",
    "opencode": "opencode.adapter:OpenCode",
    "copilot": "copilot.adapter:Copilot",
    "vscode": "vscode.adapter:VSCode",
    "cursor": "cursor.adapter:Cursor",
    "windsurf": "windsurf.adapter:Windsurf",
    "antigravity": "antigravity.adapter:Antigravity",
    "claude-desktop": "mcp_only:ClaudeDesktop",
    "kiro": "mcp_only:Kiro",
    "zed": "mcp_only:Zed",
    "cline": "mcp_only:Cline",
    "goose": "mcp_only:Goose",
}
NAMES = tuple(_CLASSES)
ALIASES = {
    "claude-code": "claude",
    "gemini-cli": "gemini",
    "copilot-cli": "copilot",
    "devin": "windsurf",
}

# How an MCP client's name starts, in lower case, where that is not the agent's own name.
_CLIENTS = {
    "claude-ai": "claude-desktop",
    "claude-desktop": "claude-desktop",
    "visual studio code": "vscode",
    "github-copilot": "copilot",
    "devin": "windsurf",
}


def find(name: str) -> Adapter | None:
    target = _CLASSES.get(ALIASES.get(name, name))
    if target is None:
        return None
    module, attribute = target.split(":")
    adapter: Adapter = getattr(import_module(f"agentmem.adapters.agents.{module}"), attribute)()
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
    starts = [*_CLIENTS.items(), *zip(NAMES, NAMES, strict=True)]
    matches = (name for start, name in starts if client.lower().startswith(start))
    return find(next(matches, ""))
