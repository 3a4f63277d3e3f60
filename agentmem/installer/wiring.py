"""What each agent has of agentmem's own set-up. Status, doctor and clean all read it from here."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from agentmem.adapters import registry
from agentmem.adapters.agent import Agent
from agentmem.adapters.agent_settings import AgentSettings
from agentmem.adapters.command_lines import parse_server
from agentmem.adapters.places import Target
from agentmem.installer.differences import Difference, differences
from agentmem.installer.engine import Step, compare
from agentmem.installer.entries.entry import Entry, Kind, Place
from agentmem.installer.kinds.hook_calls import HookCall, hook_calls
from agentmem.installer.kinds.servers import OwnServerEntry
from agentmem.installer.own_setup import own_setup
from agentmem.installer.pending_files import PendingFiles
from agentmem.installer.read_settings import settings_reader
from agentmem.installer.receipt import InstallOptions, load_receipt


class Wiring:
    """One agent at one scope: the steps from what its files hold to what `options` ask for."""

    def __init__(self, survey: "Survey", agent: Agent, options: InstallOptions) -> None:
        self.survey = survey
        self.agent = agent
        self.target = survey.target
        self.options = options

    @cached_property
    def steps(self) -> list[Step]:
        setup = own_setup(self.agent, self.target, self.options, self.survey.read)
        return compare(self.survey.files, self.agent, self.target, setup)

    @cached_property
    def settings(self) -> AgentSettings:
        return self.agent.settings(self.target, self.survey.read)

    @property
    def is_recorded(self) -> bool:
        """Whether it was installed on this machine, so that `options` are the person's choice."""
        return self.agent.name in self.survey.recorded

    @property
    def is_for_teammates(self) -> bool:
        """Whether it is a project's wiring of an agent that only other people have.

        On a machine with no agent at all, as in CI, each of a project's wirings is of interest.
        """
        host = self.target.host
        if self.target.scope == "user" or self.is_recorded or self.agent.detected(host):
            return False
        return any(agent.detected(host) for agent in registry.every())

    @property
    def evidence(self) -> set[Place]:
        """The places that show that agentmem was installed."""
        return {step.place for step in self.steps if step.shows_install}

    def wanted(self) -> list[Entry]:
        """Return the entries that install must write; none if the agent has no files here."""
        return [s.entry for s in self.steps if s.intent == "put" and not s.entry.if_left_out]

    def present(self, kind: Kind) -> list[Step]:
        return [step for step in self.steps if step.found and step.entry.kind == kind]

    def hook_calls(self) -> list[HookCall]:
        """Return the hooks that the agent runs now."""
        return hook_calls((step.entry, step.found) for step in self.present("hooks"))

    def wanted_hook_calls(self) -> list[HookCall]:
        """Return the hooks that install would write."""
        return hook_calls((entry, None) for entry in self.wanted())

    def servers(self) -> list[tuple[OwnServerEntry, Mapping[str, Any]]]:
        """Return each entry of our server that is there, with what it holds."""
        present = self.present("servers")
        return [(s.entry, s.found[0]) for s in present if isinstance(s.entry, OwnServerEntry)]

    def programs(self) -> list[str]:
        """Return the distinct programs that the hooks and the server start."""
        programs = [call.argv[0] for call in self.hook_calls()]
        programs += self.server_programs()
        return list(dict.fromkeys(programs))

    def server_programs(self) -> list[str]:
        return [call.program for _, found in self.servers() if (call := parse_server(found))]

    def differences(self) -> list[Difference]:
        return list(differences(self.steps, self.survey.used_by_others([self.agent], self.steps)))


class Survey:
    """The wirings at one scope. Each file is read once."""

    def __init__(self, target: Target, files: PendingFiles | None = None) -> None:
        """`files` are those of a job, whose edits and receipt then count."""
        self.target = target
        self.files = files or PendingFiles(target.host, load_receipt(target.host), target.project)
        self.read = settings_reader()
        self.recorded = self.files.receipt.installed(target)

    def wiring(self, agent: Agent, options: InstallOptions | None = None) -> Wiring:
        """Return an agent's wiring. By default it has the options that it was installed with."""
        if options := options or self.recorded.get(agent.name):
            return Wiring(self, agent, options)
        # A teammate's clone has no receipt, so what is there tells what was asked for.
        whole = Wiring(self, agent, InstallOptions())
        kinds = {step.entry.kind for step in whole.steps if step.shows_install}
        options = InstallOptions(mcp=bool(kinds - {"hooks"}), hooks="hooks" in kinds)
        return Wiring(self, agent, options) if kinds and options != whole.options else whole

    def wired(self, agents: Iterable[Agent], explained: Iterable[Place] = ()) -> list[Wiring]:
        """Return the wirings of those agents that are wired.

        An entry that agents share counts only for the one that is most certainly wired, and
        one in an `explained` place counts for none.
        """
        wirings = [self.wiring(agent) for agent in agents]
        users = Counter(step.place for wiring in wirings for step in wiring.steps)

        def certainty(wiring: Wiring) -> tuple[bool, bool]:
            is_alone = any(users[place] == 1 for place in wiring.evidence)
            return wiring.is_recorded or is_alone, wiring.agent.detected(self.target.host)

        wired, seen = [], set(explained)
        for wiring in sorted(wirings, key=certainty, reverse=True):
            if wiring.is_recorded or wiring.evidence - seen:
                wired.append(wiring)
                seen |= wiring.evidence
        return wired

    def used_by_others(self, leaving: Sequence[Agent], steps: Sequence[Step]) -> dict[Place, str]:
        """Return the places that these steps would empty, but that another wired agent uses.

        Each has the title of one such agent. `leaving` are the agents that do not count.
        """
        if not any(step.found and step.intent in ("move", "remove") for step in steps):
            return {}
        names = {agent.name for agent in leaving}
        others = [agent for agent in registry.every() if agent.name not in names]
        if not others:
            return {}
        theirs = [step.place for agent in leaving for step in self.wiring(agent).steps]
        return {
            step.place: wiring.agent.title
            for wiring in self.wired(others, explained=theirs)
            for step in wiring.steps
            if step.intent == "put"
        }
