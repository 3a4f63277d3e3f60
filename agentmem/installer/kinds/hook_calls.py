"""The commands that an agent runs for the hooks in its files."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.adapters.command_lines import parse_direct_hook, parse_hook
from agentmem.adapters.events import EventName
from agentmem.adapters.hook_protocol import HookProtocol
from agentmem.base.host import System
from agentmem.base.jsondata import dig, dig_list
from agentmem.installer.entries.entry import Entry


class HookCall(NamedTuple):
    """One hook command of ours. Another tool's hook never becomes one, so doctor never runs it."""

    event_name: EventName
    line: str  # for the agent's shell; empty when the program is started without one
    argv: tuple[str, ...]
    matcher: object = None
    folder: Path | None = None  # where it starts, when not in the project


@dataclass(kw_only=True)
class HookEntry(Entry):
    """An entry that holds hooks. Where a method takes `found`, None stands for what is wanted."""

    protocol: HookProtocol
    system: System

    @abstractmethod
    def calls(self, found: list[Any] | None = None) -> list[HookCall]:
        """Return the calls that it makes the agent run."""

    def resolve(self, calls: list[HookCall], found: list[Any] | None) -> list[HookCall]:
        """Adjust the calls of all entries. A launcher puts the real program in place of itself."""
        return calls

    def parts(self, found: list[Any] | None = None) -> list[str]:
        return [call.event_name for call in self.calls(found)]

    def describe(self, parts: Sequence[str]) -> str:
        if set(parts) == set(self.protocol.events):
            return "our hooks"
        return f"the hook for {', '.join(parts)}"

    def calls_in(self, table: object) -> list[HookCall]:
        """Return our calls in a table that has a list of groups or handlers for each event."""
        return [
            call
            for event_name, event in self.protocol.events.items()
            for item in dig_list(table, event)
            for call in self._calls_in_item(event_name, item)
        ]

    def _calls_in_item(self, event_name: EventName, item: object) -> Iterator[HookCall]:
        keys = ("powershell", "commandWindows") if self.system == "windows" else ("bash",)
        for handler in dig_list(item, "hooks") or [item]:
            line = next(filter(None, (dig(handler, key) for key in (*keys, "command"))), "")
            if call := parse_direct_hook(handler):
                yield HookCall(event_name, "", (call.program, *call.words), dig(item, "matcher"))
            elif call := parse_hook(line):
                yield HookCall(event_name, line, (call.program, *call.words), dig(item, "matcher"))


def hook_calls(entries: Iterable[tuple[Entry, list[Any] | None]]) -> list[HookCall]:
    """Return the calls of some entries, each given with what was found of it."""
    hooks = [(entry, found) for entry, found in entries if isinstance(entry, HookEntry)]
    calls = [call for entry, found in hooks for call in entry.calls(found)]
    for entry, found in hooks:
        calls = entry.resolve(calls, found)
    return calls
