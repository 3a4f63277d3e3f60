"""The commands that an agent would run, as its files have them now."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.adapters.command_lines import parse_direct_hook, parse_hook, server_argv
from agentmem.adapters.entries import ConfigEntry, KeyEntry, ListEntry, ManagedFile
from agentmem.adapters.events import Moment
from agentmem.base.jsondata import dig, dig_list
from agentmem.doctor.discovery import Wiring


class HookCall(NamedTuple):
    """One hook command in an agent's config."""

    moment: Moment
    line: str  # for the agent's shell; empty when the program is started without one
    argv: tuple[str, ...]
    matcher: object = None
    folder: Path | None = None  # where it starts, when not in the project


def hook_calls(wiring: Wiring) -> list[HookCall]:
    """Return our wired hooks. Another tool's hook is never returned, so it is never run."""
    on_disk = [
        (
            entry,
            found[0]
            if isinstance(entry, ManagedFile)
            else dig(wiring.read(entry.file), *entry.key),
        )
        for entry, found, _ in wiring.present("hooks")
        if isinstance(entry, ManagedFile | ListEntry | KeyEntry)
    ]
    return _calls(wiring, on_disk)


def due_hook_calls(wiring: Wiring) -> list[HookCall]:
    """Return the hooks that install would write."""
    contents: list[tuple[ConfigEntry, Any]] = []
    for entry in wiring.adapter.hooks(wiring.target):
        if isinstance(entry, ManagedFile):
            contents.append((entry, entry.text))
        elif isinstance(entry, ListEntry | KeyEntry):
            contents.append((entry, [entry.value] if isinstance(entry, ListEntry) else entry.value))
    return _calls(wiring, contents)


def server_entries(wiring: Wiring) -> list[tuple[KeyEntry, Mapping[str, Any]]]:
    present = wiring.present("server")
    return [(entry, found[0]) for entry, found, _ in present if isinstance(entry, KeyEntry)]


def programs(wiring: Wiring) -> list[str]:
    """Return the distinct programs that the hooks and the server start."""
    argvs = [call.argv for call in hook_calls(wiring)]
    argvs += [tuple(server_argv(found)) for _, found in server_entries(wiring)]
    return list(dict.fromkeys(argv[0] for argv in argvs))


def _calls(wiring: Wiring, contents: Sequence[tuple[ConfigEntry, Any]]) -> list[HookCall]:
    adapter = wiring.adapter
    by_event: dict[str, Any] = {}
    script: tuple[Path, str] | None = None
    for entry, content in contents:
        if isinstance(entry, ListEntry):
            by_event[entry.key[-1]] = content
        elif isinstance(entry, KeyEntry):
            by_event |= content or {}
        elif program := adapter.program_in(content):
            script = entry.path, program
        else:
            with suppress(ValueError, TypeError, RecursionError):
                by_event |= dig(json.loads(content), "hooks")

    if script and script[0].suffix == ".js":
        return [HookCall(m, "", (script[1], "hook", adapter.name, m)) for m in adapter.events]
    calls = [
        call
        for moment, event in adapter.events.items()
        for item in dig_list(by_event, event)
        for call in _in_item(wiring, moment, item)
    ]
    if script:  # a launcher, which the lines call from its own folder
        calls = [c._replace(argv=(script[1], *c.argv[1:]), folder=script[0].parent) for c in calls]
    return calls


def _in_item(wiring: Wiring, moment: Moment, item: object) -> Iterator[HookCall]:
    on_windows = wiring.target.host.system == "windows"
    keys = ("powershell", "commandWindows", "command") if on_windows else ("bash", "command")
    for handler in dig_list(item, "hooks") or [item]:
        line = next(filter(None, (dig(handler, key) for key in keys)), "")
        if call := parse_direct_hook(handler):
            yield HookCall(moment, "", (call.program, *call.words), dig(item, "matcher"))
        elif call := parse_hook(line):
            yield HookCall(moment, line, (call.program, *call.words), dig(item, "matcher"))
