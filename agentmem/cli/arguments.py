"""What the memory commands share: opening the store, and common arguments."""

import os
from collections.abc import Iterable

from agentmem.api.memories import Memories
from agentmem.base.host import Host
from agentmem.cli_grammar.memory_commands import ID as ID
from agentmem.cli_grammar.memory_commands import IDS as IDS
from agentmem.codeindex.parse.symbol_hash import symbol_hash
from agentmem.store.globs import fixed_part
from agentmem.store.store import Store
from agentmem.store.values import split_anchor

_MAX_WARNINGS = 10


def open_store(host: Host) -> Store:
    """Open the project's store with a person's rights."""
    return Store(host, symbols=symbol_hash)


def open_memories(host: Host) -> tuple[Memories, Store]:
    """Open the API, and the store under it, from which views read names and warnings."""
    store = open_store(host)
    return Memories.from_store(store), store


def file_entries(store: Store, paths: Iterable[str]) -> list[str]:
    """Make typed paths relative to the project. One that exists here starts at this folder."""
    entries = []
    for path in paths:
        fixed = fixed_part(split_anchor(path)[0])
        here = store.host.cwd / fixed
        exists_here = (
            fixed and os.path.lexists(here) and here.resolve().is_relative_to(store.project.root)
        )
        entries.append(store.entry(str(store.host.cwd / path) if exists_here else path))
    return entries


def problem_warnings(store: Store, *, only: str | None = None) -> list[str]:
    """One line for each thing to correct in the memory files, or in `only` one of them."""
    problems = [each for each in store.problems() if only in (None, each.path)]
    lines = [f"{store.host.display(each.path)}: {each.cause}" for each in problems]
    more = len(lines) - _MAX_WARNINGS
    return lines[:_MAX_WARNINGS] + [f"and {more} more: run `agentmem doctor`"] * (more > 0)
