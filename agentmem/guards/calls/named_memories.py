"""Find the memories that a command line names, from the files: a hook never waits for the index."""

import os
from bisect import bisect_left
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from agentmem.guards.active import active_guards
from agentmem.guards.effects import absolute
from agentmem.store.folders import placeholder, scan
from agentmem.store.ids import split_scope, without_date
from agentmem.store.memory import SCOPES, Memory
from agentmem.store.store import Store


class ProjectMemories:
    """The memory files that one project sees."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @cached_property
    def guards(self) -> list[Memory]:
        return active_guards(self.store)

    def find(self, ref: str) -> list[Memory]:
        """Return a placeholder for each memory that `ref` can name, in the order of their scopes.

        An ambiguous prefix gives every match, since the CLI may see fewer files and accept it.
        """
        scope, name = split_scope(ref)
        wanted = name.removesuffix(".md").lower()
        following = (
            self._keys[at] for at in range(bisect_left(self._keys, wanted), len(self._keys))
        )
        keys = list(takewhile(lambda key: wanted and key.startswith(wanted), following))
        found = {key: [m for m in self._by_key[key] if scope in (None, m.scope)] for key in keys}
        fitting = found.get(wanted) or [memory for each in found.values() for memory in each]
        return sorted(fitting, key=lambda memory: SCOPES.index(memory.scope))

    def load(self, ref: str, *, first_only: bool) -> list[Memory]:
        """Like `find`, but read the files. `first_only` reads each id only in its first scope."""
        from agentmem.store.format.reader import load_memory  # noqa: PLC0415

        files = {m.id if first_only else m.path: m for m in reversed(self.find(ref))}
        loaded = (load_memory(each.path, each.scope) for each in files.values())
        return [parsed.memory for parsed in loaded if parsed]

    @cached_property
    def _by_key(self) -> dict[str, list[Memory]]:
        """The files by id, with and without its date."""
        found: dict[str, list[Memory]] = {}
        for folder in self.store.folders:
            for name, *_ in scan(folder.path):
                memory = placeholder(os.path.join(folder.path, name), folder.scope)
                for key in {memory.id.lower(), without_date(memory.id).lower()}:
                    found.setdefault(key, []).append(memory)
        return found

    @cached_property
    def _keys(self) -> list[str]:
        return sorted(self._by_key)


class NamedMemories:
    """Opens each project that the commands of one line work in, once."""

    def __init__(self, session: Store) -> None:
        self._host = session.host
        self._projects: dict[tuple[str, str], ProjectMemories] = {}

    def of_project(self, path: str, folder: str) -> ProjectMemories:
        """Return the memories of a command that runs in `folder`, with `path` as its --project."""
        if (path, folder) not in self._projects:
            project = Path(absolute(self._host, path, folder)) if path else None
            host = self._host._replace(cwd=Path(folder), project=project)
            self._projects[path, folder] = ProjectMemories(Store(host))
        return self._projects[path, folder]
