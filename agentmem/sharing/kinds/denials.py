"""Deny rules. They are shared as guards, which our hook enforces in every agent."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.denials import Denial
from agentmem.adapters.places import ConfigFile
from agentmem.base.errors import AgentmemError, Refused
from agentmem.base.secrets import redact
from agentmem.installer.entries.text import FileEntry
from agentmem.installer.pending_files import read_config
from agentmem.project.identity import find_project
from agentmem.sharing.items import SHARE, Delivery, Found, Item, Skip, unsupported
from agentmem.sharing.kind import Kind
from agentmem.sharing.kinds.denial_rules import FILE_PREFIX, Rule, rule_from, rules_in
from agentmem.store.folders import read_memory_file, scope_folders
from agentmem.store.format.reader import parse_memory


class DenialSource(NamedTuple):
    rule: Rule
    # The scope of its guard.
    scope: str
    path: Path | None = None
    # How the guard differs from the agent's rule.
    difference: str = ""


class Denials(Kind[DenialSource]):
    name = "denials"

    def is_held_by(self, agent: Agent) -> bool:
        return "pre-tool" in agent.protocol.events

    def find(self, agent: Agent) -> Iterator[Found]:
        for name, denial in self._denials[agent.name].items():
            yield Found(name, agent, denial.path, self.machine.real(denial.path))

    @cached_property
    def found(self) -> dict[str, dict[str, Found]]:
        """Also has a name, with no agent, for each guard from a set-up or from another machine."""
        found: dict[str, dict[str, Found]] = {name: {} for name in self.guards}
        for each in (each for agent in self.holders for each in self.find(agent)):
            found.setdefault(each.name, {})[each.agent.name] = each
        return dict(sorted(found.items()))

    @cached_property
    def guards(self) -> dict[str, DenialSource]:
        """The guards that were made from deny rules, by the rule's name."""
        guards: dict[str, DenialSource] = {}
        for scope, folder in self._folders.items():
            for name in self.machine.names_in(folder):
                if name.startswith(FILE_PREFIX) and name.endswith(".md"):
                    with suppress(AgentmemError, OSError):
                        path = str(folder / name)
                        guard = parse_memory(read_memory_file(path), path, scope).memory
                        own = [rule for rule in rules_in(guard) if rule.file_name == name]
                        guards |= {rule.name: DenialSource(rule, scope) for rule in own}
        return guards

    def version(self, found: Found) -> Hashable:
        return found.name

    def choose(self, name: str, source: Agent | None = None) -> Found:
        holders = [each for each in self.found[name].values() if source in (None, each.agent)]
        if not holders:
            raise Refused("it is a guard already", code="kept")
        return holders[0]

    def read(self, found: Found) -> DenialSource:
        denial = self._denials[found.agent.name][found.name]
        rule, difference = rule_from(denial, self.machine.host)
        self.machine.refuse_secret(rule.pattern, self.machine.show(found.path))
        return DenialSource(rule, self.scope_of(denial), found.path, difference)

    def needs_sharing(self, chosen: Found, agents: Sequence[Agent]) -> bool:
        return any(agent.name not in self.found[chosen.name] for agent in agents)

    def kept_versions(self, chosen: Found, agents: Sequence[Agent]) -> Iterator[Skip]:
        return iter(())  # a rule's name says all of it

    def shareable(self) -> list[str]:
        return [name for name, holders in self.found.items() if holders]

    def scope_of(self, denial: Denial | None = None) -> str:
        if not self.target.project:
            return "global"
        return "local" if denial and denial.is_personal else "team"

    def deliver(
        self, name: str, source: DenialSource, agents: Sequence[Agent], owner: str
    ) -> Iterator[Delivery | Skip]:
        lacking = [agent for agent in agents if agent.name not in self.found.get(name, {})]
        if not lacking or (name in self.guards and self.guards[name].scope == source.scope):
            return
        if source.scope not in self._folders:
            yield Skip(self.name, name, (), unsupported("this folder can have no team memories"))
            return
        folder = self._folders[source.scope]
        entry = FileEntry(
            kind=self.name,
            path=folder / source.rule.file_name,
            content=source.rule.guard_file(source.scope),
            is_private=source.scope != "team",
            folder=folder,
            by=self.owned(name, owner, source.path),
        )
        gaining = [agent for agent in self.holders if agent.name not in self.found.get(name, {})]
        notes = [source.difference] if source.difference else []
        unwired = [agent.name for agent in gaining if not self._is_guarded(agent)]
        if unwired and owner == SHARE:
            notes.append(f"guards need the hooks: agentmem install {' '.join(unwired)}")
        if len(gaining) > len(lacking):
            notes.append("a guard holds in every agent, whichever are named")
        names = [agent.name for agent in gaining]
        yield Delivery(self.name, name, names, [entry], list(self.written(name, owner)), notes)

    def orphans(self) -> Iterator[Delivery]:
        for name, entries in self.written_items(SHARE).items():
            # A guard stays unless its rule is known to be gone: the file may only be broken.
            if not self.found.get(name) and self._can_be_read(Path(entries[0].by.source)):
                yield self.removal(name, entries)

    def items(self) -> Iterator[Item]:
        for name, holders in self.found.items():
            source, problem = self.guards.get(name), None
            try:
                source = source or self.read(self.choose(name))
            except AgentmemError as error:
                problem = error
            scope = "local" if source and source.scope == "local" else self.target.scope
            unwired = " ".join(
                a.name for a in self.holders if a.name not in holders and not self._is_guarded(a)
            )
            is_stale = name in self.orphaned
            for agent in self.machine.agents:
                item = Item(self.name, name, scope, agent.name, "missing")
                if agent.name in holders:
                    yield item._replace(state="on")
                elif agent not in self.holders:
                    yield item._replace(reason=f"{agent.title} has no hook that could enforce it")
                elif problem:
                    yield item._replace(reason=problem.cause)
                elif name not in self.guards:
                    reason = f"{self.choose(name).agent.title} has it"
                    yield item._replace(reason=reason, fix=self.command(name))
                elif not self._is_guarded(agent):
                    reason = "its guard needs agentmem's hooks"
                    yield item._replace(reason=reason, fix=f"agentmem install {unwired}")
                elif is_stale:
                    reason = "its guard still holds, but the rule that it came from is gone"
                    yield item._replace(state="differs", reason=reason, fix=self.command(""))
                else:
                    yield item._replace(state="on", reason="as a guard")

    def command(self, name: str) -> str:
        return f"agentmem share denials{' --scope project' if self.target.project else ''}"

    @cached_property
    def _denials(self) -> dict[str, dict[str, Denial]]:
        """Each agent's rules, by the name of their guard, or as written if they can have none."""
        by_agent: dict[str, dict[str, Denial]] = {agent.name: {} for agent in self.holders}
        for agent in self.holders:
            for denial in self.machine.settings(agent, self.target).denials():
                name = denial.rule
                with suppress(AgentmemError):
                    name = rule_from(denial, self.machine.host)[0].name
                by_agent[agent.name].setdefault(redact(name), denial)
        return by_agent

    @cached_property
    def _folders(self) -> dict[str, Path]:
        host = self.machine.host
        wanted = ("team", "local") if self.target.project else ("global",)
        folders = reversed(scope_folders(host, find_project(host)))
        return {scope: path for scope, path in folders if scope in wanted}

    def _is_guarded(self, agent: Agent) -> bool:
        return "pre-tool" in self.machine.hooks(agent)

    def _agent_folders(self) -> list[Path]:
        folders = (folder for agent in self.holders for folder in agent.folders(self.machine.host))
        return [folder.parent if folder.name == "settings.json" else folder for folder in folders]

    def _can_be_read(self, path: Path) -> bool:
        """Whether a source's rules are known. They are if it was deleted, but not its folder."""
        # An agent that a variable has moved, as to another profile, no longer reads the file.
        folders = [self.target.project] if self.target.project else self._agent_folders()
        if not any(path.is_relative_to(folder) for folder in folders):
            return False
        if not path.exists():
            return path.parent.is_dir()
        if path.suffix == ".rules":
            every = (denial for rules in self._denials.values() for denial in rules.values())
            return all(denial.action for denial in every if denial.path == path)
        with suppress(AgentmemError, OSError):
            read_config(
                self.target, ConfigFile(path, "toml" if path.suffix == ".toml" else "jsonc")
            )
            return True
        return False
