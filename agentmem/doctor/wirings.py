"""Find the wirings that doctor checks, and make findings about them."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentmem.adapters import registry
from agentmem.adapters.agent import Agent
from agentmem.adapters.places import InstallScope
from agentmem.base.host import Host
from agentmem.doctor.findings import Finding, Status
from agentmem.installer.apply import apply
from agentmem.installer.install import install_jobs
from agentmem.installer.receipt import InstallOptions
from agentmem.installer.targets import install_target, target_at, targets
from agentmem.installer.wiring import Survey, Wiring


def discover_wiring(
    host: Host, named: Sequence[Agent], scope: InstallScope | None = None
) -> list[Wiring]:
    """Return the wirings of the named agents, or else of all that are wired and that one has."""
    surveys = list(map(Survey, targets(host)))
    found = []
    for survey in [Survey(target_at(host, scope))] if scope else surveys:
        if named:  # each by itself, so that an entry which they share counts for both
            found += [wiring for agent in named for wiring in survey.wired([agent])]
        else:
            found += [each for each in survey.wired(registry.every()) if not each.is_for_teammates]
    found = [_with_lacking_parts(wiring, surveys) for wiring in found]
    return sorted(found, key=lambda wiring: registry.NAMES.index(wiring.agent.name))


def _with_lacking_parts(wiring: Wiring, surveys: Sequence[Survey]) -> Wiring:
    """Expect the hooks and the server, unless the person left one out or it comes another way."""
    agent, options = wiring.agent, wiring.options
    if wiring.is_recorded or (options.mcp and options.hooks) or wiring.settings.has_plugin:
        return wiring
    others = [each.wiring(agent) for each in surveys if each.target.scope != wiring.target.scope]
    expected = options._replace(
        mcp=options.mcp or not any(w.present("servers") or not _wants(w).mcp for w in others),
        hooks=options.hooks or not any(w.present("hooks") or not _wants(w).hooks for w in others),
    )
    return wiring.survey.wiring(agent, expected)


def _wants(wiring: Wiring) -> InstallOptions:
    """Return the parts that the person has not left out. Only the receipt shows such a choice."""
    return wiring.options if wiring.is_recorded else InstallOptions()


def finding_on(wiring: Wiring, name: str, status: Status, detail: str, fix: str = "") -> Finding:
    return Finding(wiring.agent.name, name, status, detail, fix, scope=wiring.target.scope)


def needs_install(wiring: Wiring, name: str, status: Status, detail: str) -> Finding:
    """Return a finding whose repair is to install again."""
    finding = finding_on(wiring, name, status, detail, f"Run {command_for(wiring, 'install')}.")
    return finding._replace(repair=_Reinstall(wiring))


def command_for(wiring: Wiring, verb: str) -> str:
    """Return the `agentmem` command for this agent and scope, in backticks."""
    words = ["agentmem", verb, wiring.agent.name]
    if wiring.target.scope == "project":
        words.append("--scope project")
    if verb == "install" and not _wants(wiring).mcp:
        words.append("--no-mcp")
    if verb == "install" and not _wants(wiring).hooks:
        words.append("--no-hooks")
    return f"`{' '.join(words)}`"


@dataclass(frozen=True)
class _Reinstall:
    """A repair. Those of one wiring are equal, so that it is installed only once."""

    wiring: Wiring

    def __call__(self) -> None:
        wiring = self.wiring
        target = install_target(wiring.target.host, wiring.target.scope)
        for result in apply(target.host, install_jobs(target, [wiring.agent], wiring.options)):
            if result.error:
                raise result.error
