"""Finding our entries in a file: by exact key or parsed command, never by substring."""

from typing import Any

from agentmem.adapters.command_lines import NAME
from agentmem.adapters.entries import (
    BlockEntry,
    ConfigEntry,
    KeyEntry,
    ListEntry,
    ManagedFile,
    RequiredKey,
)
from agentmem.installer.editors.document import ConfigDocument
from agentmem.installer.editors.marked_block import MarkedBlock
from agentmem.installer.editors.syntax import KeyPath
from agentmem.installer.pending_files import PendingFile


def section(entry: KeyEntry | ListEntry | RequiredKey) -> str | None:
    """The top-level key that the entry is under, if it is under one."""
    return entry.key[0] if len(entry.key) > 1 else None


def marked(file: PendingFile, entry: BlockEntry) -> MarkedBlock:
    """Return the editor for the entry's marked block in this file."""
    return MarkedBlock(file.name, entry.start, entry.end)


def our_items(document: ConfigDocument, entry: ListEntry) -> list[KeyPath]:
    """Return the key path of each item of ours: for a grouped entry, of each handler."""
    found: list[KeyPath] = []
    for index, item in enumerate(document.get_list(entry.key)):
        if isinstance(item, dict) and isinstance(handlers := item.get("hooks"), list):
            inner = (n for n, handler in enumerate(handlers) if entry.owns(handler))
            found += [(*entry.key, index, "hooks", n) for n in inner]
        elif entry.owns(item):
            found.append((*entry.key, index))
    return found


def found_in(file: PendingFile, entry: ConfigEntry) -> list[Any]:
    """What the file holds of ours in the entry's place."""
    if isinstance(entry, ManagedFile):
        return [file.text] if entry.owns(file.text) else []
    if isinstance(entry, RequiredKey) or not may_hold_ours(file):
        return []
    if isinstance(entry, BlockEntry):
        lines = marked(file, entry).read(file.text)
        return [] if lines is None else [lines]
    document = file.document(entry.file, section(entry))
    if isinstance(entry, ListEntry):
        return [document.get(path) for path in our_items(document, entry)]
    value = document.get(entry.key)
    return [value] if entry.owns(value) else []


def may_hold_ours(file: PendingFile) -> bool:
    """Whether the file contains our name. If not, it is never parsed, so it may be invalid."""
    return NAME in file.text
