"""Who has a skill, who may get it, and what keeps a manual-only one from each model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.places import ConfigFile, Switch, Target
from agentmem.adapters.prompts import MANUAL_KEY, Flaw, Skills, common_folder
from agentmem.base.errors import AgentmemError, Refused
from agentmem.installer.entries.config import switch_entry
from agentmem.installer.entries.entry import Entry
from agentmem.installer.entries.text import FileEntry
from agentmem.installer.receipt import Owned
from agentmem.sharing.front_matter import Document, why_dropped
from agentmem.sharing.items import Delivery, Found, unsupported
from agentmem.sharing.kinds.skill_files import MAIN_FILE, POLICY_FILE, SkillTree
from agentmem.sharing.kinds.skill_finder import POLICY_KEY, SkillFinder, listed_name
from agentmem.sharing.machine import Machine

# In the receipt, in place of the source of a setting or a file that hides a skill from a model.
HOLD = "hold"
POLICY = "{}:\n  {}: false\n".format(*POLICY_KEY).encode()


class SkillSource(NamedTuple):
    """A skill that is to be given to agents."""

    document: Document
    tree: SkillTree
    marks: frozenset[str]
    is_manual: bool
    # The keys with which it limits the tools of the agent that it comes from.
    limit_keys: tuple[str, ...]
    flaws: set[Flaw]
    # Its folder, if links may lead there. One from a set-up is always copied.
    real: Path | None = None
    # That folder as its agent knows it, if it may be moved or added to.
    movable_from: Path | None = None
    # The agents in which it is to be switched off.
    off: tuple[str, ...] = ()


class Layout:
    """The skill folders of one scope, and the agents that read each."""

    def __init__(
        self, machine: Machine, target: Target, agents: Sequence[Agent], finder: SkillFinder
    ) -> None:
        self.machine = machine
        self.target = target
        self.finder = finder
        self.common = common_folder(target) / "skills"
        self.folders = {agent.name: skills_of(agent).folders(target) for agent in agents}
        # For each agent, the folder of the skill that it knows by each name, or is about to.
        self.known = {
            agent.name: {each.listed_as: each.name for each in finder.of(agent, target)}
            for agent in agents
        }
        self.readers_of = cache(self._readers_of)
        self.way = cache(self._way)
        self.readers: dict[Path, list[Agent]] = {}
        for agent in agents:
            for real in dict.fromkeys(map(machine.real, self.folders[agent.name])):
                self.readers.setdefault(real, []).append(agent)

    def _way(self, folder: Path, real: Path) -> str:
        """Return the path that leads from a folder to a real one."""
        try:
            return os.path.relpath(real, self.machine.real(folder))
        except ValueError:  # on another drive
            return str(real)

    def _readers_of(self, folder: Path) -> list[Agent]:
        return self.readers.get(self.machine.real(folder), [])

    @cached_property
    def device(self) -> int:
        """The disk of the common folder. A rename cannot cross to another."""
        return next(filter(Path.exists, (self.common, *self.common.parents))).stat().st_dev


@dataclass
class Access:
    """One skill, and what giving it would mean in each agent."""

    layout: Layout
    name: str
    source: SkillSource
    # What each agent has under this name, by the agent's name.
    present: Mapping[str, Found]
    by: Owned
    # What the same owner has written for it before.
    written: Sequence[Entry]

    def _has(self, agent: Agent) -> bool:
        found = self.present.get(agent.name)
        if found is None:
            return False
        # One that an agent ignores only for where it is can be given again in the right way.
        is_misplaced = found.state == "dropped" and found.real == self.source.real
        return not is_misplaced or self._dropped(agent) is not None

    def _is_same(self, found: Found) -> bool:
        return found.real == self.source.real or found.real in self._copies

    @cached_property
    def _copies(self) -> list[Path]:
        """The folders that the same owner has copied it to."""
        mains = (entry.path for entry in self.written if entry.path.name == MAIN_FILE)
        return [main.parent for main in mains if main.parent.name == self.name and main.exists()]

    def _dropped(self, agent: Agent) -> tuple[str, str] | None:
        flaws = self.source.flaws
        return (
            why_dropped(agent, skills_of(agent).drops, flaws - {"linked file"}) if flaws else None
        )

    def _refusal(self, agent: Agent) -> AgentmemError | None:
        """Return why an agent must not get it."""
        listed_as = self._listed_as(agent)
        if (other := self.layout.known[agent.name].get(listed_as, self.name)) != self.name:
            cause = f"the skill in the folder {other} is called {listed_as} too"
            return Refused(cause, "Change the `name` of one.", code="taken")
        if lost := [
            key for key in self.source.limit_keys if key not in skills_of(agent).limit_keys
        ]:
            return unsupported(f"{agent.title} would not limit the tools as `{lost[0]}` does")
        if self._needs_switch(agent) and not self._switch(agent):
            return unsupported(f"{agent.title} cannot keep it from its model")
        return None

    @cached_property
    def _can_link(self) -> bool:
        # Codex follows a linked folder, but not a linked SKILL.md, as stow can make.
        return self.layout.machine.can_link and "linked file" not in self.source.flaws

    def _needs_hold(self, found: Found) -> bool:
        """Whether it is this skill, or another of the person's that is marked as this one is."""
        marks = self.layout.finder.at(found.real).marks
        return self._is_same(found) or bool(self.source.real and marks & self.source.marks)

    def _is_marked_for(self, agent: Agent) -> bool:
        """Whether a mark in the skill, or one that can be added to it, hides it from an agent."""
        mark = skills_of(agent).manual_mark
        found = self.present.get(agent.name) if self._has(agent) else None
        if found and not self._is_same(found):
            return mark in self.layout.finder.at(found.real).marks
        is_copied = found.real in self._copies if found else self._is_copied
        can_be_added = mark == "policy" and (is_copied or self.source.movable_from is not None)
        return can_be_added or mark in self.source.marks

    @property
    def _is_copied(self) -> bool:
        return self.source.real is None or not self._can_link

    def _needs_switch(self, agent: Agent) -> bool:
        is_exposed = self.source.is_manual and not self._is_marked_for(agent)
        return is_exposed or agent.name in self.source.off

    def _switch(self, agent: Agent) -> Switch | None:
        settings = self.layout.machine.settings(agent, self.layout.target)
        return settings.skill_switch(
            self._listed_as(agent), manual=agent.name not in self.source.off
        )

    def _listed_as(self, agent: Agent) -> str:
        return listed_name(skills_of(agent), self.name, self._name_in_file)

    @cached_property
    def _name_in_file(self) -> str:
        return self.source.document.text("name")

    def _add_holds(self, delivery: Delivery, gaining: list[Agent], holding: list[Agent]) -> None:
        """Hide a manual-only skill from each model. Take our settings back once it is no more."""
        source = self.source
        if not (source.is_manual or source.off):
            delivery.unwanted += [entry for entry in self.written if entry.by.source == HOLD]
            return
        exposed = [agent for agent in holding if self.present[agent.name].state == "on"]
        for agent in (*gaining, *exposed):
            if self._needs_switch(agent) and (switch := self._switch(agent)):
                delivery.wanted.append(switch_entry("skills", switch, self._hold_owner))
                is_usable = switch.state == "manual" or skills_of(agent).off_is_manual
                if not is_usable and agent.name not in source.off:
                    delivery.notes.append(_why_off(agent))
            elif self._needs_switch(agent):
                delivery.notes.append(f"{agent.title} still offers it to its model")
            elif skills_of(agent).manual_mark not in source.marks and source.movable_from:
                is_in_place = not self._is_copied or self._has(agent)
                if source.is_manual and is_in_place:
                    delivery.wanted.append(self._policy(source.movable_from / POLICY_FILE))

    def _policy(self, path: Path) -> Entry:
        if POLICY_FILE not in self.source.tree.files:
            return FileEntry(kind="skills", path=path, content=POLICY, by=self._hold_owner)
        switch = Switch(ConfigFile(path, "yaml"), POLICY_KEY, False, is_list_item=False)
        return switch_entry("skills", switch, self._hold_owner)

    @property
    def _hold_owner(self) -> Owned:
        return self.by._replace(source=HOLD)


def skills_of(agent: Agent) -> Skills:
    assert agent.skills
    return agent.skills


def _why_off(agent: Agent) -> str:
    needs = {
        "key": f"`{MANUAL_KEY}: true`",
        "policy": f"`{POLICY_KEY[-1]}: false` in {POLICY_FILE}",
    }
    if mark := needs.get(skills_of(agent).manual_mark):
        return f"it is switched off in {agent.title}, which needs {mark} to hide it"
    return f"{agent.title} has no manual-only mode for it, so it is switched off there"
