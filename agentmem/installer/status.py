"""What one agent gets from agentmem, read from its files."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from agentmem.adapters.base import Adapter
from agentmem.adapters.entries import Target
from agentmem.installer.installed import is_wired, read_wired, reader, wired_moments

_BEFORE_A_CALL = ("edits", "commands", "text", "reads")
GUARD_KINDS = (*_BEFORE_A_CALL, "requires")


class AgentStatus(NamedTuple):
    """One agent's row of `agentmem status`. The fields are its JSON keys."""

    name: str
    title: str
    detected: bool
    wired: bool
    scopes: list[str]  # any of "user", "project" and "plugin"
    mcp: bool
    hooks: list[str]  # the events at which it calls us
    rule: bool  # whether a rule file tells it to use the tools
    files: list[str]
    limits: str
    problems: list[str]
    # Those of GUARD_KINDS that it enforces.
    guards: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def agent_status(adapter: Adapter, scopes: Sequence[Target]) -> AgentStatus:
    """Read the agent's files at these scopes, of which the user's comes first."""
    read = reader(scopes[0])
    by_scope = {target.scope: read_wired(target, adapter.all_entries(target)) for target in scopes}
    everything = [wired for found in by_scope.values() for wired in found]
    present = [wired.entry for wired in everything if wired.found]
    plugin = adapter.plugin_enabled(scopes[0], read)
    sources: list[str] = [scope for scope, found in by_scope.items() if is_wired(found)]
    sources += ["plugin"] if plugin else []
    moments: list[str] = list(adapter.events) if plugin else wired_moments(adapter, everything)

    problems = [wired.error.cause for wired in everything if wired.error]
    problems += [off.detail for off in adapter.switched_off(scopes[-1], read)] if moments else []
    return AgentStatus(
        name=adapter.name,
        title=adapter.title,
        detected=adapter.detected(scopes[0].host),
        wired=bool(sources),
        scopes=sources,
        mcp=plugin or any(entry.role == "server" for entry in present),
        hooks=moments,
        rule=any(entry.role == "rule" for entry in present),
        files=list(dict.fromkeys(str(entry.path) for entry in present)),
        limits=adapter.limits,
        problems=list(dict.fromkeys(problems)),
        guards=guard_kinds(adapter, moments),
    )


def guard_kinds(adapter: Adapter, moments: Collection[str]) -> tuple[str, ...]:
    """Return the kinds of guard that an agent enforces, when these of its hooks are wired."""
    before_calls = _BEFORE_A_CALL if "pre-tool" in moments else ()
    holds = adapter.abilities.hold_turn and {"post-tool", "turn-end"} <= set(moments)
    return (*before_calls, *(["requires"] if holds else []))
