"""Edit a config file, and keep the diff and the receipt in step with it."""

import re
from functools import cached_property
from typing import Any

from agentmem.installer.diff import value_hunk
from agentmem.installer.editors.document import MISSING, ConfigDocument, is_vacant
from agentmem.installer.editors.syntax import KeyPath
from agentmem.installer.pending_files import PendingFile, PendingFiles
from agentmem.installer.receipt import InstalledFile, OwnedKey


class ConfigEditor:
    """The edits that entries make to one parsed file. In a diff, only text of `ours` is shown."""

    def __init__(self, files: PendingFiles, file: PendingFile, document: ConfigDocument) -> None:
        self.files = files
        self.file = file
        self.document = document
        # As the receipt had it before these edits.
        self.earlier = files.receipt.files.get(file.real)

    @cached_property
    def made(self) -> dict[KeyPath, str | None]:
        """The receipt's record of what install made in this file."""
        return self.files.record(self.file).made

    def add(self, path: KeyPath, value: Any) -> None:
        """Add a value, and record each table or list that is created or filled on the way."""
        made = self.made
        for above in (path[:depth] for depth in range(len(path))):
            found = self.document.get(above)
            source_text = self.document.source_text(above) if is_vacant(found) else ""
            if found is MISSING or (found is None and not above and not source_text):
                made[above] = None
            elif source_text and _is_bare(source_text):
                made.setdefault(above, source_text)
        self.document.put(path, value)
        self.file.hunks.append(value_hunk(self.file, path, MISSING, value, value))

    def append(self, key: KeyPath, value: Any) -> None:
        """Add an item at the end of a list, since Codex trusts hooks by their position."""
        self.add((*key, len(self.document.get_list(key))), value)

    def update(self, path: KeyPath, wanted: Any, ours: Any) -> None:
        """Update key by key, so that the person's comments and layout inside our entry stay."""
        found = self.document.get(path)
        if found == wanted:
            return
        if isinstance(found, dict) and isinstance(wanted, dict):
            for key in [*wanted, *(key for key in found if key not in wanted)]:
                self.update((*path, key), wanted.get(key, MISSING), ours)
        elif wanted is MISSING:
            self.remove(path, ours)
        else:
            self.document.put(path, wanted)
            self.file.hunks.append(value_hunk(self.file, path, found, wanted, ours))

    def remove(self, path: KeyPath, ours: Any) -> None:
        found = self.document.get(path)
        self.file.hunks.append(value_hunk(self.file, path, found, MISSING, ours))
        self.document.remove(path)

    def set_owner(self, owned: OwnedKey) -> None:
        """Record who has put a value into the file."""
        self.drop_owner(owned)
        records = self.files.receipt.files
        record = records.setdefault(self.file.real, InstalledFile(created=False, made={}))
        records[self.file.real] = record._replace(keys=(*record.keys, owned))

    def drop_owner(self, owned: OwnedKey) -> None:
        """Forget who put a value there, whoever it was."""
        if record := self.files.receipt.files.get(self.file.real):
            others = (each for each in record.keys if not each.is_at(owned))
            self.files.receipt.files[self.file.real] = record._replace(keys=tuple(others))

    def remove_unrecorded_list(self, key: KeyPath) -> None:
        """Remove a list that we have emptied. With no receipt, assume that install created it."""
        if self.earlier is None and self.document.get(key) == []:
            self.document.remove(key)

    def restore(self, path: KeyPath) -> None:
        """Put back a table or list that install created or filled, if it is empty again."""
        if not (is_vacant(self.document.get(path)) and _is_bare(self.document.source_text(path))):
            return
        source_text = self.made.pop(path)
        if source_text is None:
            self.document.remove(path)
        else:
            self.document.replace_source_text(path, source_text)


def _is_bare(source_text: str) -> bool:
    """Whether an empty value is written without a comment in it."""
    return re.fullmatch(r"[][{}\s]*|null|~", source_text, re.IGNORECASE) is not None
