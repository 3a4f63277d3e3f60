"""The settings that let the model call our tools without asking."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.places import READ_TOOL, Approval, ConfigReader, Target
from agentmem.installer.editors.document import MISSING, ConfigDocument
from agentmem.installer.editors.syntax import KeyPath
from agentmem.installer.entries.config import ConfigEntry
from agentmem.installer.entries.config_editor import ConfigEditor
from agentmem.installer.entries.entry import Entry, Place
from agentmem.installer.entries.text import FileEntry
from agentmem.installer.pending_files import PendingFiles


class AllToolsApproval(NamedTuple):
    """What `--allow-tools` adds, where the server's own entry cannot say it."""

    def entries(self, agent: Agent, target: Target) -> Iterator[Entry]:
        return (_entry(approval) for approval in agent.approvals(target) if approval.all_tools)


class ReadApproval(NamedTuple):
    """The approval of `memory_read`. It is taken back where it would overrule the person."""

    read: ConfigReader

    def entries(self, agent: Agent, target: Target) -> Iterator[Entry]:
        for approval in agent.approvals(target):
            if not approval.all_tools:
                in_use = agent.settings(target, self.read).may_approve(approval)
                # Memory works without it.
                note = f"{READ_TOOL} is not pre-approved"
                yield replace(_entry(approval), in_use=in_use, if_left_out=note)


def _entry(approval: Approval) -> Entry:
    file, key, value = approval.file, approval.key, approval.value
    if approval.layout == "file":
        return FileEntry(kind="approvals", path=file.path, content=value.encode())
    entry = ApprovalKey if approval.layout == "key" else ApprovalItem
    is_one_tool = not approval.all_tools
    return entry(
        kind="approvals", file=file, key=key, value=value, could_be_the_persons=is_one_tool
    )


class ApprovalEntry(ConfigEntry):
    """An approval in a config file. The agent writes the same when told to always allow a tool.

    So the receipt has a `mark` for each one that install added, and only those are removed.
    """

    @property
    @abstractmethod
    def mark(self) -> KeyPath: ...

    def place(self, files: PendingFiles) -> Place:
        return files.real(self.path), self.mark

    def was_added(self, editor: ConfigEditor) -> bool:
        return editor.earlier is None or self.mark in editor.earlier.made


class ApprovalItem(ApprovalEntry):
    """A rule in a list of them."""

    @property
    def mark(self) -> KeyPath:
        return (*self.key, self.value)

    def find_in(self, document: ConfigDocument) -> list[Any]:
        """Return each of its positions in the list."""
        return [at for at, item in enumerate(document.get_list(self.key)) if item == self.value]

    def put_in(self, editor: ConfigEditor) -> None:
        if not self.find_in(editor.document):
            editor.append(self.key, self.value)
            editor.made[self.mark] = None

    def remove_from(self, editor: ConfigEditor) -> None:
        if self.was_added(editor) and (positions := self.find_in(editor.document)):
            for at in reversed(positions):
                editor.remove((*self.key, at), self.value)
            editor.remove_unrecorded_list(self.key)


class ApprovalKey(ApprovalEntry):
    """An approval under a key of its own. A value that the person has set there is kept."""

    @property
    def mark(self) -> KeyPath:
        return (*self.key, NAME)

    def find_in(self, document: ConfigDocument) -> list[Any]:
        return [self.value] if document.get(self.key) == self.value else []

    def put_in(self, editor: ConfigEditor) -> None:
        if editor.document.get(self.key) is MISSING:
            editor.add(self.key, self.value)
            editor.made[self.mark] = None

    def remove_from(self, editor: ConfigEditor) -> None:
        while self.was_added(editor) and self.find_in(editor.document):
            editor.remove(self.key, self.value)
