"""agentmem's hooks, in each of the layouts that agents have for them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.command_lines import (
    NAME,
    hook_lines,
    is_portable,
    parse_direct_hook,
    parse_hook,
    portable_form,
)
from agentmem.adapters.hook_protocol import HookProtocol
from agentmem.adapters.places import ConfigFile, HookPlace, Target
from agentmem.base.jsondata import dig, parse_json
from agentmem.installer.editors.document import ConfigDocument
from agentmem.installer.editors.syntax import KeyPath
from agentmem.installer.entries.config import ConfigEntry, KeyEntry, RequiredKey
from agentmem.installer.entries.config_editor import ConfigEditor
from agentmem.installer.entries.entry import Entry, check_schema
from agentmem.installer.entries.text import FileEntry
from agentmem.installer.kinds.hook_calls import HookCall, HookEntry
from agentmem.installer.pending_files import PendingFiles


class OwnHooks(NamedTuple):
    """A hook for each event of the agent's protocol, which runs `program hook`."""

    program: str

    def entries(self, agent: Agent, target: Target) -> Iterator[Entry]:
        protocol, target = agent.protocol, target._replace(executable=self.program)
        for place in agent.hooks(target):
            for entry in _entries(protocol, place, target):
                yield entry if place.in_use else replace(entry, in_use=False)


def _entries(protocol: HookProtocol, place: HookPlace, target: Target) -> Iterator[Entry]:
    file, key = place.file, place.key
    ours: dict[str, Any] = {"kind": "hooks", "protocol": protocol, "system": target.host.system}
    if place.layout in ("plugin", "launcher"):
        script = Plugin if place.layout == "plugin" else Launcher
        yield script(path=file.path, content=protocol.script(target).encode(), **ours)
        return
    table = {event: [protocol.item(target, name)] for name, event in protocol.events.items()}
    if place.layout == "file":
        content = json.dumps({**place.required, key[0]: table}, indent=2) + "\n"
        yield HookFile(path=file.path, content=content.encode(), place_of=place, **ours)
    elif place.layout == "table":
        yield HookTable(file=file, key=key, value=table, schema=place.schema, **ours)
    else:
        for name, value in place.required.items():
            yield RequiredKey(kind="hooks", file=file, key=(name,), value=value)
        for event, (item,) in table.items():
            yield HookItem(file=file, key=(*key, event), value=item, schema=place.schema, **ours)
        yield StrayHooks(kind="hooks", file=file, key=key, value=table, in_use=False)


@dataclass(kw_only=True)
class HookItem(ConfigEntry, HookEntry):
    """Our item in the list of one event.

    It may be a group, `{"matcher": …, "hooks": [handler]}`, to which the person can add handlers.
    A group is then removed only with its last.
    """

    def calls(self, found: list[Any] | None = None) -> list[HookCall]:
        return self.calls_in({self.key[-1]: [self.value] if found is None else found})

    def find_in(self, document: ConfigDocument) -> list[Any]:
        """Return each handler of ours, with the matcher that it stands under."""
        found = []
        for path in _our_handlers(document, self.key):
            item = document.get(path[: len(self.key) + 1])
            found.append({"matcher": dig(item, "matcher"), "hooks": [document.get(path)]})
        return found

    def put_in(self, editor: ConfigEditor) -> None:
        check_schema(editor.file, self.schema, self.value)
        found = _our_handlers(editor.document, self.key)
        kept = next((path for path in found if self._can_update(editor.document, path)), None)
        if kept:
            self._update(editor, kept)  # in place: some agents trust a hook by its index
        _remove_handlers(editor, self.key, [path for path in found if path != kept], self.value)
        if kept is None:
            editor.append(self.key, self.value)

    def remove_from(self, editor: ConfigEditor) -> None:
        if found := _our_handlers(editor.document, self.key):
            _remove_handlers(editor, self.key, found, self.value)
            editor.remove_unrecorded_list(self.key)

    def _can_update(self, document: ConfigDocument, path: KeyPath) -> bool:
        """Whether the handler at `path` can be made right without touching the person's hooks."""
        in_group, wants_group = len(path) > len(self.key) + 1, "hooks" in self.value
        if not (in_group and wants_group):
            return in_group == wants_group
        group = document.get(path[:-2])
        same_tools = group.get("matcher") == self.value.get("matcher")
        return same_tools or all(map(_is_ours, group["hooks"]))

    def _update(self, editor: ConfigEditor, path: KeyPath) -> None:
        handler = self.value["hooks"][0] if "hooks" in self.value else self.value
        found = editor.document.get(path)
        added = {key: value for key, value in found.items() if not parse_hook(value)}
        if parse_direct_hook(found):
            added.pop("args", None)
        if is_portable(found.get("command")) and (line := portable_form(handler.get("command"))):
            handler = {**handler, "command": line}  # a teammate on Windows needs it so
        editor.update(path, {**added, **handler, **_raised_timeout(added, handler)}, self.value)
        if "hooks" in self.value and "matcher" in self.value:
            editor.update((*path[:-2], "matcher"), self.value["matcher"], self.value)


class StrayHooks(ConfigEntry):
    """Our hooks under events that we do not wire, where an older version or a person put them."""

    @property
    def section(self) -> str | None:
        return self.key[0] if self.key else None

    def find_in(self, document: ConfigDocument) -> list[Any]:
        """Return the key of each such event."""
        table = document.table(self.key)
        others = (
            e for e, hooks in table.items() if e not in self.value and isinstance(hooks, list)
        )
        return [
            (*self.key, event) for event in others if _our_handlers(document, (*self.key, event))
        ]

    def put_in(self, editor: ConfigEditor) -> None:
        raise TypeError("stray hooks are only removed")

    def remove_from(self, editor: ConfigEditor) -> None:
        for key in self.find_in(editor.document):
            _remove_handlers(editor, key, _our_handlers(editor.document, key), self.value)
            if editor.document.get(key) == []:
                editor.document.remove(key)


@dataclass(kw_only=True)
class HookTable(KeyEntry, HookEntry):
    """A table of events that is only ours."""

    def owns(self, found: object) -> bool:
        return _is_ours(found)

    def calls(self, found: list[Any] | None = None) -> list[HookCall]:
        tables = [self.value] if found is None else found
        return [call for table in tables for call in self.calls_in(table)]


@dataclass(kw_only=True)
class HookFile(FileEntry, HookEntry):
    """A JSON file that is only ours. It has no comment for a mark, so it is known by its hooks."""

    place_of: HookPlace

    @property
    def config(self) -> ConfigFile:
        return self.place_of.file

    def recognises(self, found: str) -> bool:
        try:
            return _is_ours(json.loads(found))
        except (ValueError, RecursionError):  # damaged, but still recognisably ours
            return f"{NAME}' hook " in found or f'"{NAME} hook ' in found

    def put(self, files: PendingFiles) -> None:
        check_schema(self.open(files), self.place_of.schema, json.loads(self.text))
        super().put(files)

    def calls(self, found: list[Any] | None = None) -> list[HookCall]:
        for content in [self.text] if found is None else found:
            return self.calls_in(dig(parse_json(content), *self.place_of.key))
        return []


@dataclass(kw_only=True)
class Plugin(FileEntry, HookEntry):
    """A script that the agent loads, which calls us at every event."""

    def calls(self, found: list[Any] | None = None) -> list[HookCall]:
        programs = map(self.protocol.program_in, [self.text] if found is None else found)
        return [
            HookCall(event_name, "", (program, "hook", self.protocol.agent, event_name))
            for program in filter(None, programs)
            for event_name in self.protocol.events
        ]


@dataclass(kw_only=True)
class Launcher(FileEntry, HookEntry):
    """A script that the hook lines call from its own folder, in place of the program."""

    def calls(self, found: list[Any] | None = None) -> list[HookCall]:
        return []

    def resolve(self, calls: list[HookCall], found: list[Any] | None) -> list[HookCall]:
        program = self.protocol.program_in(self.text if found is None else found[0])
        if not program:
            return calls
        return [c._replace(argv=(program, *c.argv[1:]), folder=self.path.parent) for c in calls]


def _is_ours(hooks: object) -> bool:
    """Return whether a handler, or a table of them, runs us, whatever its path or quoting."""
    return any(hook_lines(hooks))


def _our_handlers(document: ConfigDocument, key: KeyPath) -> list[KeyPath]:
    """Return the key path of each handler of ours in an event's list."""
    found: list[KeyPath] = []
    for index, item in enumerate(document.get_list(key)):
        if isinstance(item, dict) and isinstance(handlers := item.get("hooks"), list):
            inner = (at for at, handler in enumerate(handlers) if _is_ours(handler))
            found += [(*key, index, "hooks", at) for at in inner]
        elif _is_ours(item):
            found.append((*key, index))
    return found


def _remove_handlers(editor: ConfigEditor, key: KeyPath, paths: list[KeyPath], ours: Any) -> None:
    for path in reversed(paths):
        is_last_of_group = len(path) > len(key) + 1 and len(editor.document.get(path[:-1])) == 1
        editor.remove(path[:-2] if is_last_of_group else path, ours)


def _raised_timeout(found: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """Keep a timeout that the person raised, as a slow machine may need.

    A shorter one is reset, because it is usually in the wrong unit.
    """
    theirs = found.get("timeout")
    is_longer = isinstance(theirs, int | float) and theirs > ours.get("timeout", theirs)
    return {"timeout": theirs} if is_longer else {}
