"""Write the exported block so that no agent gets less than it had, or the same text twice.

Some agents read only the first rule file that they find, so a new file can hide an older one.
The block then imports that file, or points to it where there is no way to import. A file that git
ignores is in no other clone, so the block of a committed file takes no account of it.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentmem.adapters import registry
from agentmem.base.errors import AgentmemError
from agentmem.base.markers import EXPORT_MARKERS, EXPORT_NOTICE
from agentmem.installer.editors.marked_block import MarkedBlock
from agentmem.installer.entries.removal import remove_entries
from agentmem.installer.entries.text import BlockEntry
from agentmem.installer.pending_files import PendingFiles
from agentmem.project.ignored import ignored_paths
from agentmem.rules.loading import first_read, imported_paths

NOTICE = f"{EXPORT_NOTICE}. Change the memories in .agentmem/, not this text. -->"
SHARED_FILE = "AGENTS.md"
_IMPORT = f"@{SHARED_FILE}"
_POINTER = "More instructions for this project are in `{}`. Read that file too."


class RuleBlocks:
    """The exported blocks in one project's rule files. `text` is what they say, if anything."""

    def __init__(self, files: PendingFiles, root: Path, text: str) -> None:
        self.files = files
        self.root = root
        self.text = text
        self.ignored = ignored_paths(files.host, root, _files_read_first())

    def export(self, name: str) -> None:
        """Write the block of one file, and update those that it imports or that import it."""
        if self._imports_shared_file(name) and self._block(SHARED_FILE):
            self._write(SHARED_FILE)
        self._write(name)
        for other in _files_with_imports() if name == SHARED_FILE else ():
            if self._block(other) and self._imports_shared_file(other):
                self._write(other)

    def _write(self, name: str) -> None:
        imports = self._imports_shared_file(name)
        text = "" if imports and self._block(SHARED_FILE) else self.text
        references = [_POINTER.format(other) for other in self._pointed_to(name)]
        if imports and not self._has_own_import(name):
            references.insert(0, _IMPORT)
        # With nothing to export, a file that holds only our block goes, and hides nothing.
        if references and (self.text or self._own_text(name)):
            text = "\n\n".join([NOTICE, *references, text.removeprefix(NOTICE).lstrip()])
        entry = BlockEntry(
            kind="instructions",
            path=self.root / name,
            text=text.rstrip() + "\n",
            markers=EXPORT_MARKERS,
        )
        if text:
            self.files.notes += self._hiding_warnings(name)
            entry.put(self.files)
            self.files.notes += self._size_warnings(name)
        else:
            remove_entries(self.files, [entry])

    def _imports_shared_file(self, name: str) -> bool:
        if name not in _files_with_imports() or self._is_same_file(name, SHARED_FILE):
            return False
        if not self._read(SHARED_FILE) or self._is_personal(SHARED_FILE, name):
            return False
        is_imported = self._has_own_import(name) or _IMPORT in self._block(name)
        return is_imported or (SHARED_FILE in self._hidden_by(name, importing=True))

    def _has_own_import(self, name: str) -> bool:
        return SHARED_FILE in imported_paths(name, self._own_text(name))

    def _pointed_to(self, name: str) -> list[str]:
        """Return the person's files that `name` hides. A pointer stays while its file does."""
        hidden, block = self._hidden_by(name), self._block(name)
        known = {other for other in _files_read_first() if not self._is_personal(other, name)}
        if name in _files_with_imports():
            known.discard(SHARED_FILE)
        wanted = (other for other in known if other in hidden or _POINTER.format(other) in block)
        return sorted(other for other in wanted if self._own_text(other))

    def _hidden_by(self, name: str, *, importing: bool = False) -> set[str]:
        """Return the files that `name` hides from agents. None count if it has the person's text.

        A CLAUDE.md that holds only our block hides AGENTS.md from Claude Code, for example.
        """
        if self._own_text(name):
            return set()
        hidden = set()
        for rules in (agent.instructions for agent in registry.every()):
            order = [other for other in rules.first_of if not self._is_personal(other, name)]
            is_read = first_read(order, lambda each: each == name or self._read(each)) == name
            if is_read and (rules.export_file == name or not importing):
                hidden.add(first_read((each for each in order if each != name), self._read) or name)
        return {other for other in hidden if not self._is_same_file(name, other)}

    def _is_personal(self, other: str, name: str) -> bool:
        """Whether a clone that has the file `name` would lack the file `other`."""
        return other in self.ignored and name not in self.ignored

    def _hiding_warnings(self, name: str) -> Iterator[str]:
        """Name a personal file that an agent reads until `name` is created."""
        for agent in registry.every():
            order = agent.instructions.first_of
            now = first_read(order, self._read)
            then = first_read(order, lambda each: each == name or self._read(each))
            if now and now != then and self._is_personal(now, name):
                yield (
                    f"{agent.title} reads {name} in place of your {now}. "
                    f"Git ignores that file, so {name} does not point to it."
                )

    def _size_warnings(self, name: str) -> Iterator[str]:
        size = len(self._read(name).encode("utf-8", "replace"))
        for agent in registry.every():
            rules = agent.instructions
            if name in rules.first_of and 0 < rules.max_bytes < size:
                yield (
                    f"{name} has {size:,} bytes, and {agent.title} reads only the first "
                    f"{rules.max_bytes // 1024} KiB by default. Shorten it or the memories."
                )

    def _is_same_file(self, one: str, other: str) -> bool:
        return self.files.real(self.root / one) == self.files.real(self.root / other)

    def _read(self, name: str) -> str:
        """Return a file's text, or none if it is missing, a folder, or leads out of the project."""
        with suppress(AgentmemError, OSError):
            return self.files.open(self.root / name).text
        return ""

    def _block(self, name: str) -> list[str]:
        return MarkedBlock(name, *EXPORT_MARKERS).read(self._read(name)) or []

    def _own_text(self, name: str) -> str:
        """Return what the file holds besides the exported block."""
        return MarkedBlock(name, *EXPORT_MARKERS).remove(self._read(name)).strip()


def _files_read_first() -> set[str]:
    return {name for agent in registry.every() for name in agent.instructions.first_of}


def _files_with_imports() -> list[str]:
    every = (agent.instructions for agent in registry.every())
    return [rules.export_file for rules in every if rules.imports == "yes"]
