"""`status`: what each agent gets, going by its files. `doctor` is the one that runs them."""

from collections.abc import Iterator
from typing import Any

from agentmem.adapters import registry
from agentmem.adapters.base import Adapter
from agentmem.adapters.entries import Target
from agentmem.base.host import Host
from agentmem.base.settings import CAPTURE_ENABLED, load_settings
from agentmem.cli import output
from agentmem.cli.command import Args, Result, View, arg, command
from agentmem.installer.installed import read_wired, reader, targets, wired_moments

# What each moment gives, in the words of the table.
_GIFTS = {
    "index": {"session-start", "prompt"},
    "recall": {"prompt"},
    "guards": {"pre-tool"},
    "files": {"post-tool"},
    "capture": {"turn-end", "session-end"},
}


@command(
    arg("agent", nargs="*", metavar="AGENT", help="only these agents"),
    example="agentmem status",
)
def status(args: Args, host: Host) -> Result:
    scopes = targets(host)
    agents = [_describe(a, scopes) for a in registry.named(args.agent or registry.NAMES)]
    shown = [agent for agent in agents if args.agent or agent["detected"] or agent["wired"]]
    capturing = load_settings(host).get(CAPTURE_ENABLED)
    return Result({"agents": agents}, lambda: _view(shown, capturing=capturing))


def _describe(adapter: Adapter, scopes: list[Target]) -> dict[str, Any]:
    host, read = scopes[0].host, reader(scopes[0])
    by_scope = {target.scope: read_wired(target, adapter.all_entries(target)) for target in scopes}
    everything = [wired for found in by_scope.values() for wired in found]
    present = [wired.entry for wired in everything if wired.found]
    plugin = adapter.plugin_enabled(scopes[0], read)
    sources = [scope for scope, found in by_scope.items() if any(wired.found for wired in found)]
    moments = list(adapter.events) if plugin else wired_moments(adapter, everything)

    problems = [wired.error.cause for wired in everything if wired.error]
    problems += [off.detail for off in adapter.switched_off(scopes[-1], read)] if moments else []
    return {
        "name": adapter.name,
        "title": adapter.title,
        "detected": adapter.detected(host),
        "wired": bool(sources or plugin),
        "scopes": [*sources, *(["plugin"] if plugin else [])],
        "mcp": plugin or any(entry.role == "server" for entry in present),
        "hooks": moments,
        "rule": any(entry.role == "rule" for entry in present),
        "files": list(dict.fromkeys(str(entry.path) for entry in present)),
        "limits": adapter.limits,
        "problems": list(dict.fromkeys(problems)),
    }


def _view(agents: list[dict[str, Any]], *, capturing: bool) -> View:
    if not agents:
        yield "No agent was detected. Name one to wire it: agentmem install claude"
        return
    table = output.table("agent", "wired", "tools", *_GIFTS)
    for agent in agents:
        marks = _marks(agent, capturing=capturing)
        table.add_row(agent["name"], ", ".join(agent["scopes"]) or "no", *marks)
    yield table

    notes = output.table("", "")
    for agent in agents:
        for note in _notes(agent):
            notes.add_row(agent["name"], note)
    if notes.row_count:
        yield ""
        yield notes
    if unwired := [agent["name"] for agent in agents if not agent["wired"]]:
        which = "the rest" if len(unwired) < len(agents) else "what is listed"
        yield f"\nTo wire {which}: agentmem install {' '.join(unwired)}"
    if any(agent["wired"] for agent in agents):
        yield ("" if unwired else "\n") + "To prove that the wiring works: agentmem doctor"


def _marks(agent: dict[str, Any], *, capturing: bool) -> Iterator[str]:
    yield "yes" if agent["mcp"] else "-"
    for gift, moments in _GIFTS.items():
        if moments.isdisjoint(agent["hooks"]):
            yield "-"
        else:
            yield "off" if gift == "capture" and not capturing else "yes"


def _notes(agent: dict[str, Any]) -> list[str]:
    notes = [f"Problem: {problem}" for problem in agent["problems"]]
    if agent["wired"] and agent["limits"]:
        notes.append(agent["limits"])
    elif agent["rule"] and not agent["hooks"]:
        notes.append("No hooks: a rule file tells it to use the tools.")
    return notes
