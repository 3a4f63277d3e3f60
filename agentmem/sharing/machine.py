"""What all kinds ask about this machine. Each answer is worked out once."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

from agentmem.adapters import registry
from agentmem.adapters.agent import Agent
from agentmem.adapters.agent_settings import AgentSettings
from agentmem.adapters.places import ConfigFile, InstallScope, Switch, Target
from agentmem.base.errors import Refused
from agentmem.base.files import read_if_present
from agentmem.base.host import Host
from agentmem.base.jsondata import dig_table
from agentmem.base.secrets import find_known_secret, find_secret
from agentmem.base.text import decode
from agentmem.installer.engine import written_by
from agentmem.installer.entries.entry import Entry
from agentmem.installer.pending_files import PendingFiles, display, real_paths
from agentmem.installer.read_settings import settings_reader
from agentmem.installer.receipt import Owned, OwnedKey, load_receipt
from agentmem.installer.servers.inventory import Inventory
from agentmem.installer.status import agent_status
from agentmem.installer.targets import targets
from agentmem.installer.wiring import Survey
from agentmem.project.git import GitError
from agentmem.project.git.repository import Repository
from agentmem.project.ignored import ignored_paths

T = TypeVar("T")

_CHEZMOI_ATTRIBUTES = r"^(?:(?:exact|private|readonly|external|symlink)_)*"


class Machine:
    """The agents that are here, their settings, and what the receipt says of their files."""

    def __init__(
        self, host: Host, agents: Sequence[Agent] = (), project: Target | None = None
    ) -> None:
        """`agents` count as well as those detected. `project` is for a folder named as one."""
        self.host = host
        self.targets = {each.scope: each for each in (*targets(host), project) if each}
        named = {agent.name for agent in agents}
        self.agents = [a for a in registry.every() if a.name in named or a.detected(host)]
        # Whether the person has said that what looks like a secret may be written.
        self.allows_secrets = False
        self.receipt = load_receipt(host)
        self.read = settings_reader()
        self.real = real_paths()
        self.written = cache(self._written)
        self.is_ignored = cache(self._is_ignored)
        self.names_in = cache(_names_in)
        self._settings: dict[tuple[str, InstallScope], AgentSettings] = {}
        self._helpers: dict[object, Any] = {}
        self._hooks: dict[str, Sequence[str]] = {}
        self._tracked = cache(self._tracked_in)

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.host, self.targets.get("project"))

    def helper(self, kind: Callable[["Machine"], T]) -> T:
        """Return the one object of a class that works on this machine, for both scopes to use."""
        if kind not in self._helpers:
            self._helpers[kind] = kind(self)
        helper: T = self._helpers[kind]
        return helper

    def settings(self, agent: Agent, target: Target) -> AgentSettings:
        key = agent.name, target.scope
        if key not in self._settings:
            self._settings[key] = agent.settings(target, self.read)
        return self._settings[key]

    def hooks(self, agent: Agent) -> Sequence[str]:
        """Return the events at which an agent runs our hooks."""
        if agent.name not in self._hooks:
            status = agent_status(agent, self._surveys)
            self._hooks[agent.name] = () if status.problems else status.hooks
        return self._hooks[agent.name]

    @cached_property
    def _surveys(self) -> list[Survey]:
        return list(map(Survey, self.targets.values()))

    def show(self, path: Path) -> str:
        """Return a path for people."""
        project = self.targets.get("project")
        return display(self.host, path, project.root if project else None)

    def owner_of(self, real: Path) -> Owned:
        """Return who wrote a file or a link. It is empty for one of the person's."""
        record = self.receipt.files.get(real)
        return record.by if record else Owned()

    def owned_key(self, switch: Switch) -> OwnedKey | None:
        """Return the receipt's record of a switch, if we have set it."""
        record = self.receipt.files.get(self.real(switch.file.path))
        wanted = switch.key, json.dumps(switch.value, default=str)
        return (
            next((k for k in record.keys if (k.key, k.value) == wanted), None) if record else None
        )

    def refuse_secret(self, text: str, where: str, *, only_certain: bool = False) -> None:
        """Raise if a text holds a secret. With `only_certain`, it must be a key of a known form."""
        find = find_known_secret if only_certain else find_secret
        if self.allows_secrets or not (secret := find(text)):
            return
        lines = (f", line {at}," for at, line in enumerate(text.split("\n"), 1) if find(line))
        hint = "Keep it in an environment variable. If it is only an example, add --allow-secrets."
        raise Refused(f"{where}{next(lines, '')} seems to hold {secret}", hint, code="secret")

    def _is_ignored(self, path: Path) -> bool:
        """Return whether git ignores a file or folder of the project."""
        root, real = self.real(self.targets["user"].root), self.real(path)
        names = [real.relative_to(root).as_posix()] if real.is_relative_to(root) else []
        return bool(names and ignored_paths(self.host, root, names))

    def is_edited(self, written: Iterable[Entry]) -> bool:
        """Return whether any of the files that we wrote has changed since."""
        files = PendingFiles(self.host, self.receipt)
        return any(entry.is_taken(files) for entry in written if entry.config is None)

    @cached_property
    def can_link(self) -> bool:
        """Whether symbolic links can be made. Windows allows them only in Developer Mode."""
        with suppress(OSError, NotImplementedError), tempfile.TemporaryDirectory() as folder:
            link = Path(folder, "link")
            link.symlink_to("elsewhere")
            return link.is_symlink()
        return False

    def manager(self, path: Path, target: Target) -> str:
        """Name the tool or repository that manages a folder, which must then stay where it is."""
        if path.name in self._installed_by_skills_cli[target.scope]:
            return "`npx skills`"
        if target.project:
            return ""
        if path.name in self._tracked(path.parent):
            return "git"
        return "chezmoi" if self._chezmoi and self._is_in_chezmoi(self._chezmoi, path) else ""

    def _written(self, owner: str, scope: InstallScope) -> dict[str, list[Entry]]:
        return written_by(self.receipt, owner, self.targets[scope])

    @cached_property
    def _installed_by_skills_cli(self) -> dict[InstallScope, set[str]]:
        state = self.host.path_from("XDG_STATE_HOME")
        user = (state / "skills" if state else self.host.home / ".agents") / ".skill-lock.json"
        locks: dict[InstallScope, Path] = {
            "user": user,
            "project": self.targets["user"].root / "skills-lock.json",
        }
        return {s: set(dig_table(self.read(ConfigFile(p)), "skills")) for s, p in locks.items()}

    def _tracked_in(self, folder: Path) -> set[str]:
        """Return the names in a folder under which git tracks something."""
        if not any(os.path.lexists(each / ".git") for each in (folder, *folder.parents)):
            return set()
        try:
            return {name.partition("/")[0] for name in Repository(self.host, folder).files()}
        except GitError:  # it is inside a repository, and git cannot say otherwise
            return set(self.names_in(folder))

    @cached_property
    def _chezmoi(self) -> Path | None:
        """The folder of chezmoi's sources, if there is one."""
        folder = (
            self.host.path_from("XDG_DATA_HOME") or self.host.home / ".local/share"
        ) / "chezmoi"
        if not folder.is_dir():
            return None
        return folder / decode(read_if_present(folder / ".chezmoiroot") or b"").strip()

    def _is_in_chezmoi(self, folder: Path, path: Path) -> bool:
        if not path.is_relative_to(self.host.home):
            return False
        for name in path.relative_to(self.host.home).parts:
            wanted = _CHEZMOI_ATTRIBUTES + re.escape(re.sub(r"^\.", "dot_", name))
            sources = [each for each in self.names_in(folder) if each.endswith(name.lstrip("."))]
            source = next((each for each in sources if re.fullmatch(wanted, each)), None)
            if source is None:
                return False
            folder /= source
        return True


def _names_in(folder: Path) -> list[str]:
    """Return the names in a folder, apart from hidden ones. A missing folder has none."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:
        return []
