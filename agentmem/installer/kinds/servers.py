"""MCP servers: agentmem's own, and the entry of one of the person's."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agentmem.adapters import schemas
from agentmem.adapters.agent import Agent
from agentmem.adapters.command_lines import NAME, SHELL_HOMES, parse_server, server_through_sh
from agentmem.adapters.places import Target
from agentmem.adapters.schemas import ConfigSchema
from agentmem.adapters.servers.dialect import Dialect, EntryForm
from agentmem.base.jsondata import dig_table, text_list
from agentmem.base.text import sha256_hex
from agentmem.installer.diff import masked_hunk
from agentmem.installer.editors.document import MISSING
from agentmem.installer.entries.config import KeyEntry
from agentmem.installer.entries.config_editor import ConfigEditor
from agentmem.installer.pending_files import PendingFiles
from agentmem.installer.receipt import Owned, OwnedKey

# Lists in our entry that the person may add to.
_EXTENSIBLE_LISTS = ("env_vars", "omit_tools_from", "autoApprove")


class OwnServer(NamedTuple):
    """agentmem's server, started as `program mcp`."""

    program: str
    approve_all: bool = False

    def entries(self, agent: Agent, target: Target) -> Iterator["OwnServerEntry"]:
        own = agent.servers.own
        needs_sh = (
            self.program.partition("/")[0] in SHELL_HOMES and not agent.servers.home_variables
        )
        command = server_through_sh(self.program) if needs_sh else [self.program, "mcp"]
        for place in agent.servers.places(target):
            dialect = place.borrowed or agent.servers.dialect
            form = dialect.forms[0]
            value = dialect.new_entry(NAME, form) | dialect.command_keys(form, command)
            value |= own.keys(target)
            if self.approve_all:
                value |= own.approve_all
            yield OwnServerEntry(
                kind="servers",
                title="the server",
                file=place.file,
                key=(*place.key, NAME),
                value=value,
                schema=schemas.table(**(_schemas(dialect, form) | dict(own.schemas))),
                in_use=place.in_use,
                adjustable=(dialect.type_key, *own.adjustable),
                dialect=dialect,
            )


@dataclass(kw_only=True)
class OwnServerEntry(KeyEntry):
    """Our server's entry, recognised by its command. What the person has added to it is kept."""

    dialect: Dialect
    # Keys of `value` that are only defaults.
    adjustable: tuple[str, ...]

    def owns(self, found: object) -> bool:
        return parse_server(found) is not None

    def merged(self, found: Mapping[str, Any]) -> dict[str, Any]:
        result = dict(found)
        for key, ours in self.value.items():
            theirs = found.get(key)
            if key in self.adjustable and key in found:
                continue
            if isinstance(ours, dict) and isinstance(theirs, dict):
                result[key] = {**theirs, **ours}
            elif key in _EXTENSIBLE_LISTS and isinstance(theirs, list):
                result[key] = [*theirs, *(name for name in ours if name not in theirs)]
            else:
                result[key] = ours
        if call := parse_server(found):  # flags such as `--tools all`
            words = self.dialect.args_key or "command"
            result[words] = [*self.value[words], *call.words[1:]]
        return result

    def put_in(self, editor: ConfigEditor) -> None:
        super().put_in(editor)
        for name, other in editor.document.table(self.key[:-1]).items():
            if name != NAME and parse_server(other):
                editor.files.note(
                    f"{editor.file.name} also starts agentmem as `{name}`. "
                    "Remove that entry, or the agent gets every tool twice."
                )

    def variables(self, found: Mapping[str, Any], inherited: Mapping[str, str]) -> dict[str, str]:
        """Return the environment that the agent gives the server, when its own is `inherited`."""
        passed = dict(inherited)
        if self.dialect.inherits == "few":
            forwarded = text_list(found, self.dialect.forward_key)
            for name in inherited:
                if name.startswith(("AGENTMEM_", "XDG_")) and name not in forwarded:
                    del passed[name]
        pairs = dig_table(found, self.dialect.env_key).items()
        return passed | {str(name): str(value) for name, value in pairs}


@dataclass(kw_only=True)
class PersonsServerEntry(KeyEntry):
    """One of the person's servers, found by its name and replaced whole. `clean` keeps it."""

    # Gives what a diff may show of an entry.
    mask: Callable[[Any], Any]
    by: Owned = field(default_factory=Owned)

    def owns(self, found: object) -> bool:
        return isinstance(found, dict) and not parse_server(found)

    def merged(self, found: Mapping[str, Any]) -> dict[str, Any]:
        return dict(self.value)

    def put_in(self, editor: ConfigEditor) -> None:
        name, is_new = self.key[-1], editor.document.get(self.key) is MISSING
        with self._masked_diff(editor):
            super().put_in(editor)
        if is_new:
            self._record(editor, lambda names: names | {name})
        else:
            editor.file.removed.append(name)
        owned = OwnedKey(self.by, self.key, entry_hash(self.value))
        if self.by.owner:
            editor.set_owner(owned)
        else:
            editor.drop_owner(owned)

    def remove(self, files: PendingFiles) -> None:
        with self.editing(files) as editor, self._masked_diff(editor):
            self.remove_from(editor)
        editor.file.removed.append(self.key[-1])
        editor.drop_owner(OwnedKey(self.by, self.key, ""))
        self._record(editor, lambda names: names - {self.key[-1]})

    @contextmanager
    def _masked_diff(self, editor: ConfigEditor) -> Iterator[None]:
        """Show the edits inside as one change of the whole entry, which the mask needs."""
        hunks, old = editor.file.hunks, editor.document.get(self.key)
        earlier = len(hunks)
        yield
        if hunks[earlier:]:
            new = editor.document.get(self.key)
            hunks[earlier:] = [masked_hunk(editor.file, self.key, old, new, self.mask)]

    def _record(self, editor: ConfigEditor, change: Callable[[set[str]], set[str]]) -> None:
        """Change the receipt's list of the servers that we have added to this file."""
        records, real = editor.files.receipt.files, editor.file.real
        if record := records.get(real):
            records[real] = record._replace(servers=tuple(sorted(change(set(record.servers)))))


def entry_hash(entry: object) -> str:
    """Return what the receipt keeps of a server's entry, to tell whether it has been edited."""
    return "sha256:" + sha256_hex(json.dumps(entry, sort_keys=True, default=str).encode())


def _schemas(dialect: Dialect, form: EntryForm) -> dict[str, ConfigSchema]:
    """Return what the agent accepts in the usual keys of a local server."""
    fields = {form.key: schemas.list_of(schemas.TEXT), dialect.env_key: schemas.VARIABLES}
    if dialect.args_key:
        fields |= {form.key: schemas.TEXT, dialect.args_key: schemas.TEXTS}
    if form.types[0]:
        fields[dialect.type_key] = schemas.one_of(*filter(None, form.types))
    return fields | dict.fromkeys(dialect.off_switches, schemas.SWITCH)
