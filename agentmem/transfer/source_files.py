"""Read the files of an import, within the size limit and without leaving their repository."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import Refused, explain
from agentmem.base.files import is_inside, read_limited
from agentmem.base.limits import IMPORT, Limit
from agentmem.base.text import decode, encoding_problem
from agentmem.project.checkout import checkout_at
from agentmem.rules.reader import check_link
from agentmem.store.store import Store

MARKDOWN = (".md", ".markdown")
_HEAD_BYTES = 4096


class SourceFiles(NamedTuple):
    """The file or folder being imported, and the boundary that reads must stay inside."""

    path: Path
    # No symlink is followed out of this folder: one in a cloned repository could point anywhere.
    boundary: Path
    # For a format that holds many projects: the one to read, if it has another name here.
    project: str | None = None
    # Where `text` notes each file whose encoding it had to assume.
    assumed: dict[Path, str] | None = None

    @classmethod
    def at(cls, store: Store, path: Path) -> "SourceFiles":
        """Use the project that contains `path` as the boundary, or else `path` itself."""
        for folder in path.parents:
            if store.host.home.is_relative_to(folder):
                break
            if checkout_at(folder) or Path(os.path.realpath(folder)) == store.project.root:
                return cls(path, folder)
        return cls(path, path)

    def check(self, path: Path) -> None:
        """Refuse a path that leads out of the boundary, into .git or to another file type."""
        if path != self.boundary:  # that one is the person's own choice
            hint = "If you trust what it points to, import that by its own path."
            check_link(path, self.boundary, (*MARKDOWN, path.suffix.lower() or ".mdc"), hint)

    def text(self, path: Path, limit: Limit = IMPORT) -> str:
        self.check(path)
        try:
            data = read_limited(path, limit)
        except OSError as error:
            raise explain(error) from None
        if self.assumed is not None and (problem := encoding_problem(data)):
            self.assumed[path] = problem
        return decode(data)

    def head(self, path: Path) -> str:
        """Return the start of a file, to detect its format. Empty if it cannot be read."""
        try:
            self.check(path)
            if not path.is_file():
                return ""
            with path.open("rb") as file:
                return decode(file.read(_HEAD_BYTES))
        except (OSError, Refused):
            return ""

    def name(self, path: Path) -> str:
        """Return a file's path relative to the imported folder."""
        return path.name if path == self.path else path.relative_to(self.path).as_posix()

    def files(self, suffixes: tuple[str, ...]) -> list[Path]:
        """List the files to import, sorted, and check their total size."""
        if not self.path.is_dir():
            return [self.path]
        files, size = [], 0
        for path in self.walk(suffixes):
            size += path.lstat().st_size
            IMPORT.check(size, str(self.path), "Import it in parts.")
            files.append(path)
        return sorted(files)

    def walk(self, suffixes: tuple[str, ...]) -> Iterator[Path]:
        """Yield the files with these suffixes, entering each real folder once.

        A folder outside the boundary is yielded instead of entered, so that it gets reported.
        """
        seen = {os.path.realpath(self.path)}
        for folder, folders, names in os.walk(self.path, followlinks=True):
            entered = []
            for name in sorted(filter(is_browsable, folders)):
                path = Path(folder, name)
                if not is_inside(path, self.boundary):
                    yield path
                elif (real := os.path.realpath(path)) not in seen:
                    seen.add(real)
                    entered.append(name)
            folders[:] = entered
            for name in sorted(names):
                if name.lower().endswith(suffixes) and not name.startswith("."):
                    yield Path(folder, name)


def is_browsable(folder_name: str) -> bool:
    """Whether a folder is searched. Hidden, dependency and archive-metadata folders are not."""
    return not folder_name.startswith(".") and folder_name not in ("node_modules", "__MACOSX")
