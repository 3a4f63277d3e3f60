"""Read the files of a skill, within its limits."""

import os
import re
import stat
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import Invalid
from agentmem.base.files import is_inside
from agentmem.base.limits import SKILL, SKILL_FILES
from agentmem.base.text import decode
from agentmem.sharing.machine import Machine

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
    # What a copy lacks: installed packages, personal files, and links that lead nowhere.
    left_out: tuple[str, ...] = ()
    # Whether something in it would break if the folder were moved.
    is_tied: bool = False
    # The links that lead to other files than the skill's own.
    linked_in: tuple[str, ...] = ()

    @property
    def version(self) -> frozenset[tuple[str, bytes]]:
        """What two copies have in common. One may have been given the policy file."""
        return frozenset((n, f.content) for n, f in self.files.items() if n != POLICY_FILE)

    def refuse_secrets(self, machine: Machine, *, is_copied: bool = True) -> None:
        """Raise if a file holds a secret. A link writes none, so only a certain one stops it."""
        for name, (content, _) in self.files.items():
            if is_text(content):
                machine.refuse_secret(decode(content), f"its {name}", only_certain=not is_copied)
            elif is_copied:
                words = b"\n".join(re.findall(rb"[ -~]{15,}", content)).decode()
                machine.refuse_secret(words, f"its {name}", only_certain=True)

    @property
    def notes(self) -> Iterator[str]:
        """How a copy differs from the folder."""
        if self.left_out:
            yield f"its copy lacks {', '.join(self.left_out)}"
        if self.linked_in:
            yield f"its copy includes what these links lead to: {', '.join(self.linked_in)}"


def is_text(data: bytes) -> bool:
    return b"\0" not in data[:8000] or data.startswith((b"\xff\xfe", b"\xfe\xff"))


def read_tree(
    folder: Path, boundary: Path | None = None, personal: Container[str] = ()
) -> SkillTree:
    """Read a skill's folder, following its links. None may lead out of `boundary`.

    The `personal` paths are left out, and tie it to its place, since git ignores them only there.
    """
    if boundary and not is_inside(folder, boundary):
        raise Invalid(f"it is a link that leads out of {boundary}", "Copy the folder in.")
    found: dict[str, tuple[str, int]] = {}
    left_out, is_tied, size, seen = [], False, 0, 0
    outward: dict[str, str] = {}
    waiting = [(str(folder), "")]
    while waiting:
        parent, prefix = waiting.pop()
        with os.scandir(parent) as listing:
            entries = [entry for entry in listing if entry.name not in _CACHES]
        for entry in entries:
            name, seen = prefix + entry.name, seen + 1
            SKILL_FILES.check(seen, "it")
            if entry.is_symlink() and not is_inside(entry.path, folder):
                if boundary and not is_inside(entry.path, boundary):
                    raise Invalid(f"its link {name} leads out of {boundary}", "Copy the file in.")
                outward[name], is_tied = entry.path, True
            if (
                entry.name in _INSTALLED
                or entry.path in personal
                or not (entry.is_dir() or entry.is_file())
            ):
                # A submodule's `.git` is a file that names its repository.
                is_tied = (
                    is_tied or entry.is_file() or (entry.name not in _INSTALLED and entry.is_dir())
                )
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
    # Stow can link each file by itself. Those are beside the real SKILL.md.
    home = os.path.dirname(os.path.realpath(folder / MAIN_FILE)) if outward else ""
    linked_in = (name for name, path in outward.items() if not is_inside(path, home))
    return SkillTree(files, tuple(left_out), is_tied, tuple(linked_in))


def _read(path: str, mode: int) -> SkillFile:
    with open(path, "rb", buffering=0) as file:
        return SkillFile(file.read(), os.name != "nt" and bool(mode & stat.S_IXUSR))
