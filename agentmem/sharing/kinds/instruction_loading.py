"""Which files of instructions each agent loads at one scope, and which one it can be given."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from agentmem.adapters.agent import Agent
from agentmem.adapters.places import Target
from agentmem.base.errors import AgentmemError, Refused, explain
from agentmem.base.files import is_inside
from agentmem.base.groups import grouped
from agentmem.project.identity import find_project
from agentmem.rules.kinds import SourceFile
from agentmem.rules.loading import imported_names, imported_paths, loaded_by
from agentmem.sharing.items import Found
from agentmem.sharing.kinds.instruction_files import InstructionFile, read_instructions
from agentmem.sharing.machine import Machine

COMMON_FILE = "AGENTS.md"
# The files that hold a project's instructions, with the one that most agents read first.
_ROOT_FILES = (
    *(COMMON_FILE, "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", "QWEN.md"),
    *(".github/copilot-instructions.md", "AGENTS.override.md"),
)
# In the folder of an agent that has one file for each rule.
_OWN_FILE = "personal-instructions"
_MAX_IMPORTED = 50


class Loading:
    def __init__(self, machine: Machine, target: Target) -> None:
        self.machine = machine
        self.target = target
        self.read = cache(self._read)
        self._loaded: dict[str, list[InstructionFile]] = {}

    @cached_property
    def at_root(self) -> list[InstructionFile]:
        """The project's files. A file comes before the links to it."""
        files = self._readable([self.target.root / name for name in _ROOT_FILES])
        return sorted(files, key=lambda file: file.path.is_symlink())

    def loaded(self, agent: Agent) -> list[InstructionFile]:
        """Return the files that an agent loads, with those that they import. Each is there once."""
        if agent.name not in self._loaded:
            files = self._readable(self._paths(agent))
            if agent.instructions.imports == "yes":
                for file in files:  # it grows as it is walked
                    new = [each for each in self.imports(file) if each not in files]
                    files += new[: _MAX_IMPORTED - len(files)]
            self._loaded[agent.name] = [
                same[0] for same in grouped(files, lambda f: f.real).values()
            ]
        return self._loaded[agent.name]

    def candidates(self, agent: Agent) -> list[InstructionFile]:
        """Return the agent's files that have text of the person's own, which could be shared."""
        found = []
        for file in self._readable(self._paths(agent)):
            found += [file] if self.is_text(file.path) else self.imports(file)[:1]
        return [file for file in found if file.own]

    def is_text(self, path: Path) -> bool:
        """Return whether a file does more than import one other."""
        own = self.read(path).own
        return not (own.startswith("@") and len(own.split()) == 1)

    def imports(self, file: InstructionFile) -> list[InstructionFile]:
        host = self.machine.host._replace(cwd=file.real.parent)
        return self._readable([host.resolve(name) for name in imported_names(file.own)])

    def further_files(self, agent: Agent) -> list[InstructionFile]:
        """Return a person's further rule files, which an agent loads besides its main one."""
        main, pattern = self.file_to_write(agent), agent.instructions.personal_rules
        if self.target.project or not (main and pattern):
            return []
        return self._readable(sorted(main.parent.glob(pattern)))

    def unreadable(self, agents: Sequence[Agent], name: str) -> list[Found]:
        """Return each agent's file that is there but cannot be read, as the item `name`."""
        found = []
        for agent in agents:
            path = self.file_to_write(agent)
            if path and os.path.lexists(path):
                try:
                    self.read(path)
                except (AgentmemError, OSError) as error:
                    cause, hint = explain(error).cause, explain(error).hint
                    found.append(Found(name, agent, path, path, "dropped", cause, hint))
        return found

    def file_to_write(self, agent: Agent) -> Path | None:
        """Return the file that is to hold the instructions, whether or not it exists."""
        if not self.target.project:
            return next(iter(self._personal(agent)), None)
        if own := self._paths(agent):
            return own[0]
        names = (COMMON_FILE, agent.instructions.export_file)
        read = (name for name in names if name and self._loaded_in_project(agent, [name]))
        return next((self.target.root / name for name in read), None)

    def would_read(self, agent: Agent, written: Collection[Path]) -> bool:
        """Return whether an agent will load one of these real files, once they are written."""
        real = self.machine.real
        paths = self._paths(agent, lambda path: real(path) in written or os.path.isfile(path))
        return any(real(path) in written for path in paths)

    def hidden_by(self, agent: Agent, new: Path) -> InstructionFile | None:
        """Return a file with the person's text that an agent stops reading once `new` exists."""
        then = self._paths(agent, lambda path: path == new or os.path.isfile(path))
        lost = self._readable([path for path in self._paths(agent) if path not in then])
        return next((file for file in lost if file.own), None)

    def origin(self, file: InstructionFile) -> str:
        return self.machine.show(file.path).replace("--", "-")  # it stands in a comment

    def given_by_hook(self, agent: Agent) -> Path | None:
        """Return the project's file that our hook gives an agent, which loads none by itself."""
        host = self.machine.host
        if not (self.target.project and "session-start" in self.machine.hooks(agent)):
            return None
        from agentmem.rules.root_file import given_whole  # slow to import  # noqa: PLC0415

        given = given_whole(host, find_project(host), agent)
        return given and self.machine.real(given)

    def _paths(self, agent: Agent, exists: Callable[[Path], bool] = os.path.isfile) -> list[Path]:
        root = self.target.root
        if self.target.project:
            names = [name for name in _ROOT_FILES if exists(root / name)]
            return [root / name for name in self._loaded_in_project(agent, names)]
        personal = self._personal(agent)
        paths = list(filter(exists, personal))[: 1 if agent.instructions.first_of else None]
        if personal:  # those that its settings name
            host = self.machine.host._replace(cwd=personal[0].parent)
            named = map(host.resolve, self.machine.settings(agent, self.target).rule_files())
            paths += [path for path in named if path not in paths and exists(path)]
        return paths

    def _loaded_in_project(self, agent: Agent, names: Sequence[str]) -> list[str]:
        def imports(name: str) -> list[str]:
            files = self._readable([self.target.root / name])
            return [each for file in files for each in imported_paths(name, file.whole)]

        named = self.machine.settings(agent, self.target).rule_files()
        loaded = loaded_by(agent, [SourceFile(name, "") for name in names], imports, perhaps=named)
        return [name for name in names if name in loaded]

    def _personal(self, agent: Agent) -> Sequence[Path]:
        rules = agent.instructions
        if rules.personal:
            return rules.personal(self.machine.host)
        return [
            place.path if place.layout == "block" else place.path / f"{_OWN_FILE}{place.suffix}"
            for place in rules.places(self.target)
            if place.in_use
        ][:1]

    def _read(self, path: Path) -> InstructionFile:
        real, name = self.machine.real(path), self.machine.show(path)
        if self.target.project and not is_inside(real, self.target.root):
            raise Refused(f"{name} is a link that leads out of the project", "Copy the file in.")
        if not os.path.exists(real):
            raise Refused(f"{name} is a link to nothing", "Repair the link, or delete it.")
        return read_instructions(path, real)

    def _readable(self, paths: Sequence[Path]) -> list[InstructionFile]:
        files = []
        for path in filter(os.path.isfile, paths):
            with suppress(AgentmemError, OSError):
                files.append(self.read(path))
        return files
