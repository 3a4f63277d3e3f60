"""Find the skills that an agent has, and work out what it makes of each."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.places import SkillState, Switch, Target
from agentmem.adapters.prompts import MANUAL_KEY, Flaw, Skills
from agentmem.adapters.wildcards import matches_any
from agentmem.base.errors import AgentmemError, explain
from agentmem.base.files import read_if_present, read_limited
from agentmem.base.groups import grouped
from agentmem.base.limits import PROMPT_FILE
from agentmem.base.text import decode
from agentmem.installer.receipt import Owned
from agentmem.sharing.front_matter import Document, read_document, why_dropped
from agentmem.sharing.items import Found
from agentmem.sharing.kinds.skill_files import MAIN_FILE, POLICY_FILE, SkillFile
from agentmem.sharing.machine import Machine

POLICY_KEY = ("policy", "allow_implicit_invocation")
_POLICY_MARK = rf"""(?m)^[^#\n]*\b{POLICY_KEY[-1]}["']?[ \t]*:[ \t]*(?:false|False|FALSE)\b"""
_MAX_DEPTH = 4


class SkillFolder(NamedTuple):
    """One folder that holds a skill, or looks as if it should."""

    path: Path
    real: Path
    document: Document | None
    flaws: set[Flaw]
    # The marks in it that keep it from the model, as in `Skills.manual_mark`.
    marks: frozenset[str] = frozenset()
    # From its front matter.
    name: str = ""
    description: str = ""
    by: Owned = Owned()
    # Why no agent can read it, and the fix.
    problem: tuple[str, str] = ("", "")


class SkillFinder:
    """Reads each folder once, however many agents look in it."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.in_folder = cache(lambda folder: list(self._walk(folder, 0)))
        self._read = cache(self._read_folder)
        self._of: dict[tuple[str, str], list[Found]] = {}
        self._switches: dict[
            str, tuple[dict[str, tuple[int, Switch]], list[tuple[int, Switch]]]
        ] = {}

    def at(self, real: Path) -> SkillFolder:
        return self._read(real)

    def of(self, agent: Agent, target: Target) -> list[Found]:
        """Return every skill in the agent's folders and plugins, in the order of those."""
        if (agent.name, target.scope) not in self._of:
            self._of[agent.name, target.scope] = self._find(agent, target)
        return self._of[agent.name, target.scope]

    def _find(self, agent: Agent, target: Target) -> list[Found]:
        assert agent.skills
        found = []
        by_real = grouped(agent.skills.folders(target), self.machine.real)
        for at, (folder, *_) in enumerate(by_real.values()):
            found += [self._found(agent, each, is_own=at == 0) for each in self.in_folder(folder)]
        plugins = () if target.project else self.machine.settings(agent, target).plugins()
        for plugin, folder in plugins:
            found += [
                self._found(agent, each, plugin) for each in self.in_folder(folder / "skills")
            ]
        return found

    def switch_for(self, agent: Agent, listed_as: str, real: Path) -> Switch | None:
        """Return the setting that decides whether a skill is on, if there is one."""
        if agent.name not in self._switches:
            settings = self.machine.settings(agent, self.machine.targets["user"])
            every = list(enumerate(settings.skill_switches()))
            by_name = {self._plain(each.pattern): (at, each) for at, each in every}
            self._switches[agent.name] = by_name, [(at, s) for at, s in every if "*" in s.pattern]
        by_name, wildcards = self._switches[agent.name]
        if not by_name:
            return None
        matching = [by_name[name] for name in (listed_as, str(real)) if name in by_name]
        matching += [(at, each) for at, each in wildcards if matches_any([each.pattern], listed_as)]
        return max(matching, key=lambda pair: pair[0])[1] if matching else None

    def _plain(self, pattern: str) -> str:
        """Return a switch's name as it is, and its path as that of the real folder."""
        if not os.path.isabs(pattern):
            return pattern
        return str(self.machine.real(Path(pattern.removesuffix(MAIN_FILE))))

    def _walk(self, folder: Path, depth: int) -> Iterator[SkillFolder]:
        if not depth and os.path.islink(folder) and not os.path.exists(folder):
            yield self._read(self.machine.real(folder))._replace(path=folder)
        for name in self.machine.names_in(folder):
            path = folder / name
            skill = self._read(self.machine.real(path))._replace(path=path)
            if depth:
                skill = skill._replace(flaws=skill.flaws | {"in a subfolder"})
            if skill.document or skill.problem[0]:
                yield skill
            elif depth < _MAX_DEPTH and skill.real not in self.machine.real(folder).parents:
                yield from self._walk(path, depth + 1)

    def _read_folder(self, real: Path) -> SkillFolder:
        skill, main = SkillFolder(real, real, None, set()), f"{real}{os.sep}{MAIN_FILE}"
        names = self.machine.names_in(real)
        if MAIN_FILE not in names:
            if not os.path.exists(real):
                reason = f"it is a link to {self.machine.show(real)}, which is not there"
                return skill._replace(problem=(reason, "Repair the link, or delete it."))
            if other := next((name for name in names if name.lower() == MAIN_FILE.lower()), None):
                return skill._replace(problem=(f"its file is {other}", f"Rename it {MAIN_FILE}."))
            return skill
        try:
            document = read_document(read_limited(main, PROMPT_FILE))
            policy = read_if_present(real / POLICY_FILE) if "agents" in names else None
        except (AgentmemError, OSError) as error:
            return skill._replace(problem=(explain(error).cause, explain(error).hint))
        if os.path.islink(main):
            document.flaws.add("linked file")
        marks, name = marks_of(document, SkillFile(policy or b"")), document.text("name")
        return SkillFolder(
            real,
            real,
            document,
            document.flaws,
            marks,
            name,
            document.text("description"),
            self.machine.owner_of(real / MAIN_FILE),
        )

    def _found(
        self, agent: Agent, skill: SkillFolder, plugin: str = "", *, is_own: bool = True
    ) -> Found:
        assert agent.skills
        skills, document = agent.skills, skill.document
        name = f"{plugin}:{skill.path.name}" if plugin else skill.path.name
        place = name, agent, skill.path, skill.real
        dropped = why_dropped(agent, skills.drops, skill.flaws) if document else skill.problem
        if dropped:
            return Found(*place, "dropped", *dropped, is_own=is_own, plugin=plugin)

        listed_as = listed_name(skills, name, skill.name)
        state, reason = self._state(agent, skill, listed_as)
        characters = 0
        if state == "on":
            about = {"name": listed_as, "description": skill.description, "path": skill.path}
            characters = len(skills.listing.format_map(about))
        told = listed_as, skill.description, characters
        return Found(*place, state, reason, "", *told, is_own, plugin, skill.by)

    def _state(self, agent: Agent, skill: SkillFolder, listed_as: str) -> tuple[SkillState, str]:
        """Return whether an agent offers a skill to its model, and what keeps it from that."""
        assert agent.skills
        skills, switch = agent.skills, self.switch_for(agent, listed_as, skill.real)
        if switch is None or switch.state == "on":
            return "manual" if skills.manual_mark in skill.marks else "on", ""
        reason = f"by its settings in {self.machine.show(switch.file.path)}"
        if switch.state == "manual" or (skills.off_is_manual and skill.marks):
            return "manual", reason
        if skill.marks and not skills.manual_mark:
            reason = "it is manual-only, which this agent has no mode for"
        return "off", reason


def listed_name(skills: Skills, folder: str, name: str) -> str:
    """Return the name under which an agent knows a skill."""
    return folder if skills.goes_by_folder else name or folder


def marks_of(document: Document, policy: SkillFile | None) -> frozenset[str]:
    """Return the marks that keep a skill from the model. `policy` is its `POLICY_FILE`."""
    has_mark = {
        "key": document.is_on(MANUAL_KEY),
        "triggers": document.items("triggers") == ["user"],
        # Searched, since a YAML parser would take longer than reading all of the skill.
        "policy": policy and policy.content and re.search(_POLICY_MARK, decode(policy.content)),
    }
    return frozenset(mark for mark, is_there in has_mark.items() if is_there)
