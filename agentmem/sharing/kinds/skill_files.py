"""Read the files of a skill, within its limits."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import Invalid, Refused
from agentmem.base.files import is_inside
from agentmem.base.limits import SKILL, SKILL_FILES
from agentmem.base.secrets import find_known_secret, find_secret
from agentmem.base.text import decode

MAIN_FILE = "SKILL.md"
# Where Codex looks for what other agents have in the front matter.
POLICY_FILE = "agents/openai.yaml"
# These are made again where they are needed, so they are neither compared nor copied.
_CACHES = ("__pycache__", ".DS_Store")
_INSTALLED = (".git", "node_modules", ".venv")


class SkillFile(NamedTuple):
    content: bytes
    is_executable: bool = False


class SkillTree(NamedTuple):
    """The files of a skill, by their paths in it."""

    files: Mapping[str, SkillFile]
    # What a copy lacks: installed packages, and links that lead nowhere.
    left_out: tuple[str, ...] = ()
    # Whether something in it would break if the folder were moved.
    is_tied: bool = False

    @property
    def version(self) -> frozenset[tuple[str, bytes]]:
        """What two copies have in common. One may have been given the policy file."""
        return frozenset((n, f.content) for n, f in self.files.items() if n != POLICY_FILE)

    def refuse_secrets(self, *, is_copied: bool = True) -> None:
        """Raise if a file holds a secret. A link writes none, so only a certain one stops it."""
        find = find_secret if is_copied else find_known_secret
        for name, file in self.files.items():
            if is_text(file.content) and (secret := find(decode(file.content))):
                hint = "Keep it in an environment variable, and have the skill read that."
                raise Refused(f"its file {name} holds {secret}", hint, code="secret")


def is_text(data: bytes) -> bool:
    return b"\0" not in data[:8000] or data.startswith((b"\xff\xfe", b"\xfe\xff"))


def read_tree(folder: Path, boundary: Path | None = None) -> SkillTree:
    """Read a skill's folder, following its links. None may lead out of `boundary`."""
    if boundary and not is_inside(folder, boundary):
        raise Invalid(f"it is a link that leads out of {boundary}", "Copy the folder in.")
    found: dict[str, tuple[str, int]] = {}
    left_out, is_tied, size, seen = [], False, 0, 0
    waiting = [(str(folder), "")]
    while waiting:
        parent, prefix = waiting.pop()
        with os.scandir(parent) as listing:
            entries = [entry for entry in listing if entry.name not in _CACHES]
        for entry in entries:
            name, seen = prefix + entry.name, seen + 1
            SKILL_FILES.check(seen, "it")
            if entry.is_symlink():
                if boundary and not is_inside(entry.path, boundary):
                    raise Invalid(f"its link {name} leads out of {boundary}", "Copy the file in.")
                is_tied = is_tied or not is_inside(entry.path, folder)
            if entry.name in _INSTALLED or not (entry.is_dir() or entry.is_file()):
                is_tied = is_tied or entry.is_file()  # a submodule's `.git` names its repository
                left_out.append(name)
            elif entry.is_symlink() and is_inside(parent, entry.path):  # a loop
                left_out.append(name)
            elif entry.is_dir():
                waiting.append((entry.path, f"{name}/"))
            else:
                size += entry.stat().st_size
                SKILL.check(size, "it", "Move its large files out of its folder.")
                found[name] = entry.path, entry.stat().st_mode
    files = {name: _read(*found[name]) for name in sorted(found)}
    return SkillTree(files, tuple(left_out), is_tied)


def _read(path: str, mode: int) -> SkillFile:
    with open(path, "rb") as file:
        return SkillFile(file.read(), os.name != "nt" and bool(mode & stat.S_IXUSR))
