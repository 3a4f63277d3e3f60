"""What the `code` commands and MCP tools share: access to the index, and the answer type."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from agentmem.base.errors import AgentmemError
from agentmem.base.text import count
from agentmem.codeindex.index.code_index import CodeIndex, open_index
from agentmem.codeindex.index.reader import Catalog, IndexReader
from agentmem.outgoing.files import ClosedFiles
from agentmem.store.budget import Progress
from agentmem.store.store import Store

T = TypeVar("T")

NOT_TO_READ = "that a guard or an agent's own rules keep from being read"


class CodeAnswer(NamedTuple):
    """An answer, as text and as JSON data."""

    text: str
    data: dict[str, Any]
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class CodeProject:
    """A project's code index and memories, with the options of whoever is asking."""

    store: Store
    # The agent that is asking, if one is.
    agent: str = ""
    progress: Progress | None = None
    # A timeout in seconds. After it a query fails and reports the progress; indexing goes on.
    timeout: float | None = None

    @property
    def index(self) -> CodeIndex:
        return open_index(self.store.host, self.store.project.root)

    def ask(self, question: Callable[[IndexReader], T], *, rebuild: bool = False) -> T:
        """Update the index and run `question` on it, waiting at most `timeout` seconds.

        The question sees no file that a guard or the agent's own rules close to it.
        """
        index, host = self.index, self.store.host
        closed = ClosedFiles(self.store, self.agent)

        def on_open_files(view: IndexReader) -> T:
            return question(view.without(closed.among_code(view.catalog.by_path)))

        if self.timeout is None:
            return index.ask(host, on_open_files, self.progress, rebuild=rebuild)
        answer: Future[T] = Future()

        def work() -> None:
            try:
                answer.set_result(index.ask(host, on_open_files, self.progress, rebuild=rebuild))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=work, daemon=True).start()  # it must not keep a server alive
        if wait([answer], self.timeout).done:
            return answer.result()
        raise AgentmemError(
            f"the code index is still being built{progress_suffix(index)}",
            "Work without it for now, and ask again in a minute.",
            code="indexing",
        )

    def project_relative(self, typed: str) -> str:
        """Make a path that exists from the current folder relative to the project's root.

        A `::symbol` suffix is kept. Anything else is returned unchanged.
        """
        path, mark, symbol = typed.strip().partition("::")
        place = self.store.host.resolve(path)
        # A bare word may be a symbol, even where a folder has the same name.
        if not (set(path) & set("./\\") and os.path.exists(place)):
            return typed
        place, root = place.resolve(), self.index.root
        if not place.is_relative_to(root):
            return typed
        return place.relative_to(root).as_posix() + ("/" if place.is_dir() else mark + symbol)

    def reply(self, text: str, data: dict[str, Any], *warnings: str) -> CodeAnswer:
        """Build an answer, with a warning if the index could not be kept on disk."""
        if trouble := self.index.trouble:
            path = self.store.host.display(self.index.path)
            warnings += (f"{path}: {trouble}. The code was indexed in memory, which is slower.",)
        return CodeAnswer(text, data, warnings)


def withheld_note(catalog: Catalog) -> str:
    """Say, for an answer that found nothing, that some files were not searched."""
    files = count(catalog.withheld, "file")
    note = f" Not searched: {files} {NOT_TO_READ}."
    return note if catalog.withheld else ""


def progress_suffix(index: CodeIndex) -> str:
    """Describe how far indexing has come, as the end of a sentence. Empty if it is idle."""
    reading = index.reading
    return f": {reading[0]:,} of {reading[1]:,} files" if reading else ""
