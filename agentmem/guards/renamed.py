"""Extend guards to the new names of their files and folders that git has renamed."""

import os

from agentmem.base.host import Host
from agentmem.project.answer_cache import cached_answer
from agentmem.project.checkout import Checkout
from agentmem.project.git.renames import follow_renames
from agentmem.project.git.repository import Repository
from agentmem.store.globs import entry_base
from agentmem.store.memory import Memory


def with_new_names(host: Host, checkout: Checkout | None, guards: list[Memory]) -> list[Memory]:
    """Return the guards, with an extra entry for the new name of each renamed file or folder."""
    if checkout is None:
        return guards
    base = os.path.join(checkout.root, "")
    named = {entry_base(entry) for g in guards for entry in (*g.files, *g.reads, *g.within)}
    missing = sorted(name for name in named if not os.path.lexists(base + name))

    def query(_: object) -> dict[str, str]:
        return follow_renames(Repository(host, checkout.root), missing)

    # Staging, committing, pulling and switching branch all write the index.
    sources = [checkout.git_dir / "index"]
    moved = cached_answer(host, f"renames {missing}", sources, query) if missing else None
    if not moved:
        return guards

    def extended(entries: tuple[str, ...]) -> tuple[str, ...]:
        new = (moved[old] + e[len(old) :] for e in entries if (old := entry_base(e)) in moved)
        return (*entries, *new)

    return [
        g._replace(files=extended(g.files), reads=extended(g.reads), within=extended(g.within))
        for g in guards
    ]
