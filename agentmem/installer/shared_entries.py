"""Entries that several agents share. One is removed when its last agent is cleaned."""

from collections.abc import Iterable, Sequence

from agentmem.adapters import registry
from agentmem.adapters.base import Adapter
from agentmem.adapters.entries import ConfigEntry, Target
from agentmem.installer.installed import is_wired, read_entry
from agentmem.installer.pending_files import PendingFiles

Place = tuple[object, ...]


def needed_by_others(
    draft: PendingFiles, target: Target, leaving: Sequence[Adapter]
) -> dict[Place, str]:
    """The places that the other wired agents use, each with the title of one such agent."""
    names = {adapter.name for adapter in leaving}
    others = [adapter for adapter in registry.every() if adapter.name not in names]
    if not others:
        return {}
    recorded = draft.receipt.installed(target)
    theirs = places(draft, (entry for adapter in leaving for entry in adapter.all_entries(target)))

    needed: dict[Place, str] = {}
    for adapter in (other for other in others if other.name in recorded):
        entries = adapter.entries(target._replace(**recorded[adapter.name]._asdict()))
        needed |= dict.fromkeys(places(draft, entries), adapter.title)
    # A teammate's clone has no receipt. There, an agent is wired if it has an entry of its own.
    explained = theirs | needed.keys()
    for adapter in (other for other in others if other.name not in recorded):
        entries = adapter.entries(target._replace(mcp=True, hooks=True))
        used = places(draft, entries)
        own = (entry for entry in entries if place(draft, entry) not in explained)
        if used & theirs and is_wired(read_entry(draft, entry) for entry in own):
            needed |= dict.fromkeys(used, adapter.title)
    return needed


def place(draft: PendingFiles, entry: ConfigEntry) -> Place:
    """Return the entry's file and key, with links resolved.

    People link one `mcp.json` or `AGENTS.md` into several agents.
    """
    return draft.real(entry.path), *entry.place[1:]


def places(draft: PendingFiles, entries: Iterable[ConfigEntry]) -> set[Place]:
    return {place(draft, entry) for entry in entries}


def is_present(draft: PendingFiles, entry: ConfigEntry) -> bool:
    return bool(read_entry(draft, entry).found)
