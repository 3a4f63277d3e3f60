"""Find which agents are wired, and at which scope, from their files and install's receipt."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agentmem.adapters import registry
from agentmem.adapters.base import Adapter
from agentmem.adapters.entries import ConfigReader, InstallScope, Role, Target
from agentmem.base.host import Host
from agentmem.doctor.findings import Finding, Status
from agentmem.installer.apply import apply
from agentmem.installer.install import install_jobs, install_target, target_at
from agentmem.installer.installed import Wired, read_wired, reader, targets
from agentmem.installer.receipt import InstallOptions, load_receipt


@dataclass(frozen=True, eq=False)
class Wiring:
    """One agent at one scope. The target's options say what ought to be there."""

    adapter: Adapter
    target: Target
    wired: Sequence[Wired]  # for every place where an entry could be

    @cached_property
    def read(self) -> ConfigReader:
        return reader(self.target)

    @property
    def options(self) -> InstallOptions:
        return InstallOptions(self.target.mcp, self.target.hooks, self.target.allow_tools)

    def present(self, role: Role) -> list[Wired]:
        return [wired for wired in self.wired if wired.found and wired.entry.role == role]

    def command(self, verb: str) -> str:
        """Return the `agentmem` command for this agent and scope, in backticks."""
        words = ["agentmem", verb, self.adapter.name]
        words += ["--scope project"] if self.target.scope == "project" else []
        if verb == "install":
            words += [] if self.target.mcp else ["--no-mcp"]
            words += [] if self.target.hooks else ["--no-hooks"]
        return f"`{' '.join(words)}`"

    def finding(self, name: str, status: Status, detail: str, fix: str = "") -> Finding:
        return Finding(self.adapter.name, name, status, detail, fix, scope=self.target.scope)

    def needs_install(self, name: str, status: Status, detail: str) -> Finding:
        """Return a finding whose repair is to install again."""
        finding = self.finding(name, status, detail, f"Run {self.command('install')}.")
        return finding._replace(repair=self.install)

    def install(self) -> None:
        host = self.target.host
        target = install_target(host, self.target.scope, self.options)
        for result in apply(host, install_jobs(target, [self.adapter])):
            if result.error:
                raise result.error


def discover_wiring(
    host: Host, named: Sequence[Adapter], scope: InstallScope | None = None
) -> list[Wiring]:
    """Return the wirings of the named agents, or of all that are wired when none is named."""
    scopes = [target_at(host, scope)] if scope else targets(host)
    found = [wiring for target in scopes for wiring in _at_scope(target, named)]
    return sorted(found, key=lambda wiring: registry.NAMES.index(wiring.adapter.name))


def _at_scope(target: Target, named: Sequence[Adapter]) -> list[Wiring]:
    recorded = load_receipt(target.host).installed(target)
    places = {adapter.name: adapter.all_entries(target) for adapter in registry.every()}
    users = Counter(entry.place for entries in places.values() for entry in entries)
    wirings = [
        _wiring(adapter, target, read_wired(target, places[adapter.name]), recorded)
        for adapter in named or registry.every()
    ]

    def certainty(wiring: Wiring) -> tuple[bool, ...]:
        alone = any(users[place] == 1 for place in _evidence(wiring))
        return wiring.adapter.name in recorded or alone, wiring.adapter.detected(target.host)

    # An entry that agents share is attributed to the one that is most certainly wired.
    chosen, explained = [], set[tuple[object, ...]]()
    for wiring in sorted(wirings, key=certainty, reverse=True):
        evidence = _evidence(wiring)
        if wiring.adapter.name in recorded or (evidence if named else evidence - explained):
            chosen.append(wiring)
            explained |= evidence
    return chosen


def _wiring(
    adapter: Adapter, target: Target, wired: list[Wired], recorded: dict[str, InstallOptions]
) -> Wiring:
    """Build a wiring. Without a receipt, its options are inferred from the entries found."""
    roles = {each.entry.role for each in wired if each.shows_install}
    options = recorded.get(adapter.name) or InstallOptions(
        bool(roles - {"hooks"}), "hooks" in roles
    )
    return Wiring(adapter, target._replace(**options._asdict()), wired)


def _evidence(wiring: Wiring) -> set[tuple[object, ...]]:
    return {wired.entry.place for wired in wiring.wired if wired.shows_install}
