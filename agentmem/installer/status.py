"""What the agents get from agentmem, as their wirings show it."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from agentmem.adapters import registry
from agentmem.adapters.agent import Agent
from agentmem.adapters.command_lines import NAME
from agentmem.base.host import Host
from agentmem.installer.engine import Setup, compare
from agentmem.installer.kinds.hook_calls import hook_calls
from agentmem.installer.kinds.hooks import OwnHooks
from agentmem.installer.receipt import InstallOptions
from agentmem.installer.targets import targets
from agentmem.installer.wiring import Survey

_BEFORE_A_CALL = ("edits", "commands", "text", "reads", "tools")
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


def agent_status(agent: Agent, surveys: Sequence[Survey]) -> AgentStatus:
    """Sum up the agent's wiring at these scopes, of which the user's comes first."""
    wirings = [survey.wiring(agent, InstallOptions()) for survey in surveys]
    steps = [step for wiring in wirings for step in wiring.steps]
    present = [step.entry for step in steps if step.found]
    scopes: list[str] = [wiring.target.scope for wiring in wirings if wiring.evidence]
    called = {call.event_name for wiring in wirings for call in wiring.hook_calls()}
    plugin = wirings[0].settings.has_plugin
    if plugin:
        scopes.append("plugin")
    hooks: list[str] = [name for name in agent.protocol.events if plugin or name in called]

    problems = [step.error.cause for step in steps if step.error]
    if hooks:
        problems += [off.detail for off in wirings[-1].settings.hooks_off()]
    return AgentStatus(
        name=agent.name,
        title=agent.title,
        detected=agent.detected(surveys[0].target.host),
        wired=bool(scopes),
        scopes=scopes,
        mcp=plugin or any(entry.kind == "servers" for entry in present),
        hooks=hooks,
        rule=any(entry.kind == "instructions" for entry in present),
        files=list(dict.fromkeys(str(entry.path) for entry in present)),
        limits=agent.limits,
        problems=list(dict.fromkeys(problems)),
        guards=_guard_kinds(agent, hooks),
    )


def hooks_reach(agent: Agent, host: Host) -> bool:
    """Whether a hook of ours gives this agent its context here. If not, the server must."""
    only_hooks = Setup([OwnHooks(NAME)])  # the server's own file can be very large
    surveys = [Survey(target) for target in targets(host)]
    steps = [s for each in surveys for s in compare(each.files, agent, each.target, only_hooks)]
    settings = agent.settings(surveys[-1].target, surveys[-1].read)
    calls = hook_calls((step.entry, step.found) for step in steps if step.found)
    return (settings.has_plugin or bool(calls)) and not any(settings.hooks_off())


def wired_agents(host: Host) -> Iterator[str]:
    """Yield the wired agents whose CLI can be a model: those of the user scope, then the project's.

    A project's wiring counts only if it was installed here. A clone brings that of other people.
    """
    for survey in map(Survey, targets(host)):
        for agent in registry.named(registry.having("headless")):
            is_own = survey.target.scope == "user" or agent.name in survey.recorded
            if is_own and agent_status(agent, [survey]).wired:
                yield agent.name


def _guard_kinds(agent: Agent, hooks: Collection[str]) -> tuple[str, ...]:
    """Return the kinds of guard that an agent enforces, when these of its hooks are wired."""
    kinds: tuple[str, ...] = _BEFORE_A_CALL if "pre-tool" in hooks else ()
    if agent.protocol.abilities.hold_turn and "post-tool" in hooks and "turn-end" in hooks:
        kinds += ("requires",)
    return kinds
