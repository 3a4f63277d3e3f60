"""Decide where a skill goes, so that each agent gets it once and none gets more than was meant.

The usual layout is one real folder in `.agents/skills`, and a link for each agent that does not
read there. If that would reach an agent that must not have it, each gets a link in its own folder.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.places import ConfigFile, Switch, Target
from agentmem.adapters.prompts import Flaw, Skills, common_folder
from agentmem.base.errors import AgentmemError
from agentmem.base.text import one_line
from agentmem.installer.editors.document import ConfigDocument
from agentmem.installer.editors.encoding import decode
from agentmem.installer.entries.config import switch_entry
from agentmem.installer.entries.entry import Entry, foreign
from agentmem.installer.entries.text import FileEntry, LinkEntry, MovedFolder
from agentmem.installer.kinds.prompts import below
from agentmem.installer.receipt import Owned
from agentmem.sharing.front_matter import Document, why_dropped
from agentmem.sharing.items import Delivery, Found, Skip, unsupported
from agentmem.sharing.kinds.skill_files import MAIN_FILE, POLICY_FILE, SkillFile, SkillTree
from agentmem.sharing.kinds.skill_finder import POLICY_KEY, SkillFinder, listed_name
from agentmem.sharing.machine import Machine

# In the receipt, in place of the source of a setting or a file that hides a skill from a model.
HOLD = "hold"
_POLICY = "{}:\n  {}: false\n".format(*POLICY_KEY).encode()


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
        self.folders = {agent.name: _skills(agent).folders(target) for agent in agents}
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

    def readers_of(self, folder: Path) -> list[Agent]:
        return self.readers.get(self.machine.real(folder), [])

    @cached_property
    def device(self) -> int:
        """The disk of the common folder. A rename cannot cross to another."""
        return next(filter(Path.exists, (self.common, *self.common.parents))).stat().st_dev


@dataclass
class Placement:
    """The plan for one skill."""

    layout: Layout
    name: str
    source: SkillSource
    # What each agent has under this name, by the agent's name.
    present: Mapping[str, Found]
    by: Owned
    # What the same owner has written for it before.
    written: Sequence[Entry]

    def plan(self, agents: Sequence[Agent]) -> Iterator[Delivery | Skip]:
        lacking = [agent for agent in agents if not self._has(agent)]
        errors = {a.name: error for a in lacking if (error := self._refusal(a))}
        allowed = [agent for agent in lacking if agent.name not in errors]
        errors |= {a.name: unsupported(*why) for a in allowed if (why := self._dropped(a))}
        folders = self._choose_folders(allowed, errors)
        for name, error in errors.items():
            yield Skip("skills", self.name, (name,), error)

        reached = (agent for folder in folders for agent in self.layout.readers_of(folder))
        gaining = list({agent.name: agent for agent in reached if not self._has(agent)}.values())
        holding = [a for a in agents if self._has(a) and self._is_same(self.present[a.name])]
        names = [agent.name for agent in gaining if not self._dropped(agent)]
        delivery = Delivery("skills", self.name, names, action="added" if names else "updated")
        if folders or self._copies:
            self.source.tree.refuse_secrets(is_copied=self._is_copied or bool(self._copies))
        self._add_holds(delivery, gaining, holding)
        self._add_folders(delivery, folders)
        self._add_notes(delivery, gaining, agents)
        yield delivery

    # Who has it, and who may get it

    def _has(self, agent: Agent) -> bool:
        found = self.present.get(agent.name)
        # One that an agent ignores only for where it is can be given again in the right way.
        is_misplaced = found and found.state == "dropped" and found.real == self.source.real
        return found is not None and not (is_misplaced and not self._dropped(agent))

    def _is_same(self, found: Found) -> bool:
        return found.real == self.source.real or found.real in self._copies

    @cached_property
    def _copies(self) -> list[Path]:
        """The folders that the same owner has copied it to."""
        mains = (entry.path for entry in self.written if entry.path.name == MAIN_FILE)
        return [main.parent for main in mains if main.parent.name == self.name and main.exists()]

    def _dropped(self, agent: Agent) -> tuple[str, str] | None:
        return why_dropped(agent, _skills(agent).drops, self.source.flaws - {"linked file"})

    def _refusal(self, agent: Agent) -> AgentmemError | None:
        """Return why an agent must not get it."""
        if lost := [key for key in self.source.limit_keys if key not in _skills(agent).limit_keys]:
            return unsupported(f"{agent.title} would not limit the tools as `{lost[0]}` does")
        if self._needs_switch(agent) and not self._switch(agent):
            return unsupported(f"{agent.title} cannot keep it from its model")
        return None

    def _choose_folders(self, allowed: list[Agent], errors: dict[str, AgentmemError]) -> list[Path]:
        """Return the folders to put it in. An agent that none can serve goes into `errors`."""
        layout, folders = self.layout, []
        lacking = [agent for agent in allowed if agent.name not in errors]
        if lacking and self._is_free(layout.common):
            readers = layout.readers_of(layout.common)
            if all(agent in allowed or self._takes_repeat(agent) for agent in readers):
                folders.append(layout.common)
        for agent in lacking:
            if any(agent in layout.readers_of(folder) for folder in folders):
                continue
            own = layout.folders[agent.name][0]
            others = (each for each in layout.readers_of(own) if not self._has(each))
            if not self._is_free(own):
                errors[agent.name] = foreign(layout.machine.show(own / self.name))
            elif own == layout.common or any(map(self._refusal, others)):
                folder = layout.machine.show(own)
                errors[agent.name] = unsupported(f"other agents read {folder} too")
            else:
                folders.append(own)
        return folders

    def _is_free(self, folder: Path) -> bool:
        path = self.layout.machine.real(folder) / self.name
        is_ours = any(entry.path.parent == path for entry in self.written)  # a half-made copy
        return not os.path.lexists(path) or (is_ours and path not in self._copies)

    def _takes_repeat(self, agent: Agent) -> bool:
        """Whether an agent that has a skill of this name may also find this one in `.agents`."""
        found = self.present.get(agent.name)
        if found is None or not self._is_same(found):
            return False
        goes_away = (self._can_move and found.path == self.source.movable_from) or any(
            self._is_link_at(entry, found) for entry in self.written
        )
        repeats = _skills(agent).repeats
        return goes_away or repeats == "one" or (repeats == "both" and self._can_link)

    def _is_link_at(self, entry: Entry, found: Found) -> bool:
        where = self.layout.machine.real(found.path.parent) / self.name
        return isinstance(entry, LinkEntry) and entry.path == where

    @cached_property
    def _can_link(self) -> bool:
        # Codex follows a linked folder, but not a linked SKILL.md, as stow can make.
        return self.layout.machine.can_link and "linked file" not in self.source.flaws

    @cached_property
    def _can_move(self) -> bool:
        folder = self.source.movable_from
        if folder is None or not self._can_link or not os.access(folder.parent, os.W_OK):
            return False
        return folder.stat().st_dev == self.layout.device

    # Keeping a manual-only skill from the models

    def _is_marked_for(self, agent: Agent) -> bool:
        """Whether a mark in the skill, or one that can be added to it, hides it from an agent."""
        mark = _skills(agent).manual_mark
        if mark in self.source.marks:
            return True
        found = self.present.get(agent.name)
        is_copied = found.real in self._copies if found and self._has(agent) else self._is_copied
        return mark == "policy" and (is_copied or self.source.movable_from is not None)

    @property
    def _is_copied(self) -> bool:
        return self.source.real is None or not self._can_link

    def _needs_switch(self, agent: Agent) -> bool:
        is_exposed = self.source.is_manual and not self._is_marked_for(agent)
        return is_exposed or agent.name in self.source.off

    def _switch(self, agent: Agent) -> Switch | None:
        settings = self.layout.machine.settings(agent, self.layout.target)
        name = listed_name(_skills(agent), self.name, self.source.document.text("name"))
        return settings.skill_switch(name, manual=agent.name not in self.source.off)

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
                is_usable = switch.state == "manual" or _skills(agent).off_is_manual
                if not is_usable and agent.name not in source.off:
                    note = (
                        f"{agent.title} has no manual-only mode for it, so it is switched off there"
                    )
                    delivery.notes.append(note)
            elif self._needs_switch(agent):
                delivery.notes.append(f"{agent.title} still offers it to its model")
            elif _skills(agent).manual_mark not in source.marks and source.movable_from:
                is_in_place = not self._is_copied or self._has(agent)
                if source.is_manual and is_in_place:
                    delivery.wanted.append(self._policy(source.movable_from / POLICY_FILE))

    def _policy(self, path: Path) -> Entry:
        if POLICY_FILE not in self.source.tree.files:
            return FileEntry(kind="skills", path=path, content=_POLICY, by=self._hold_owner)
        switch = Switch(ConfigFile(path, "yaml"), POLICY_KEY, False, is_list_item=False)
        return switch_entry("skills", switch, self._hold_owner)

    @property
    def _hold_owner(self) -> Owned:
        return self.by._replace(source=HOLD)

    # The folders and links

    def _add_folders(self, delivery: Delivery, folders: list[Path]) -> None:
        layout, source, real = self.layout, self.source, self.layout.machine.real
        for copy in self._copies:
            delivery.wanted += self._copy(copy.parent)
            delivery.unwanted += [e for e in self.written if e.path.is_relative_to(copy)]

        original = None if self._is_copied else source.real
        if self._copies and layout.machine.can_link:
            original = self._copies[0]
        if layout.common in folders:
            delivery.unwanted += self._needless_links()
        if layout.common in folders and self._can_move and source.movable_from:
            original, folders = real(layout.common) / self.name, folders[1:]
            path, old = below(layout.common, self.name), source.movable_from
            delivery.wanted.append(MovedFolder(kind="skills", path=path, source=old))
            if self._needs_old_path(old):
                delivery.wanted.append(self._link(old.parent, original))

        for folder in folders:
            if original:
                delivery.wanted.append(self._link(folder, original))
                continue
            delivery.wanted += self._copy(folder)
            if source.tree.left_out:
                delivery.notes.append(f"its copy lacks {', '.join(source.tree.left_out[:5])}")
            if layout.machine.can_link:
                original = real(folder) / self.name

    def _needless_links(self) -> Iterator[Entry]:
        """Yield our links in the folders of agents that will find the skill in `.agents`."""
        readers = self.layout.readers_of(self.layout.common)
        for found in self.present.values():
            if all(agent in readers for agent in self.layout.readers_of(found.path.parent)):
                yield from (entry for entry in self.written if self._is_link_at(entry, found))

    def _needs_old_path(self, old: Path) -> bool:
        """Whether an agent, a link or the skill's own files need a link where the folder was."""
        layout = self.layout
        readers = layout.readers_of(layout.common)
        if any(found.agent not in readers for found in self.present.values()):
            return True
        if all(_skills(agent).repeats != "warns" for agent in layout.readers_of(old.parent)):
            return True
        named = "/".join(old.parts[-3:]).encode()
        return any(named in file.content for file in self.source.tree.files.values())

    def _link(self, folder: Path, original: Path) -> LinkEntry:
        """Return a relative link, which holds in a clone and in a home folder of another name."""
        target = os.path.join(self.layout.way(folder, original.parent), original.name)
        by = self.by._replace(source=str(original)) if self.by.source else self.by
        path = below(folder, self.name)
        return LinkEntry(
            kind="skills", path=path, content=os.fsencode(target), folder=folder, by=by
        )

    def _copy(self, folder: Path) -> Iterator[FileEntry]:
        files = dict(self.source.tree.files)
        if self.source.is_manual and "policy" not in self.source.marks:
            text, _ = decode(files.get(POLICY_FILE, SkillFile(_POLICY)).content)
            policy = ConfigDocument(POLICY_FILE, "yaml", text)
            policy.put(POLICY_KEY, False)
            files[POLICY_FILE] = SkillFile(policy.text.encode())
        tree = below(folder, self.name)
        # SKILL.md comes last, so that no agent finds half a skill.
        for name in sorted(files, key=MAIN_FILE.__eq__):
            content, is_executable = files[name]
            path = below(tree, name)
            yield FileEntry(
                kind="skills",
                path=path,
                content=content,
                is_executable=is_executable,
                folder=folder,
                by=self.by,
            )

    # What the person is told

    def _add_notes(self, delivery: Delivery, gaining: list[Agent], agents: Sequence[Agent]) -> None:
        source = self.source
        is_moved = any(isinstance(entry, MovedFolder) for entry in delivery.wanted)
        linked = {e.path.parent for e in delivery.wanted if isinstance(e, LinkEntry)}
        for agent in gaining:
            skills = _skills(agent)
            for key in filter(source.document.text, skills.grant_keys):
                grant = one_line(source.document.text(key))
                delivery.notes.append(f"{agent.title} will act on `{key}` without asking: {grant}")
            if agent not in agents:
                delivery.notes.append(f"{agent.title} reads the same folder, so it gets it too")
            if skills.asks_behind_links and len(source.tree.files) > 1:
                is_real = is_moved or (self._is_copied and self.layout.common not in linked)
                if linked and not (is_real and agent in self.layout.readers_of(self.layout.common)):
                    delivery.notes.append(f"{agent.title} asks before it reads its other files")


def _skills(agent: Agent) -> Skills:
    assert agent.skills
    return agent.skills
