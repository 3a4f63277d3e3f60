"""Count a person's items in the request that reached the model, and compare with `status`."""

import html
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.base.groups import grouped
from agentmem.base.host import Host
from agentmem.base.jsondata import texts_in
from agentmem.base.text import count, one_line
from agentmem.doctor.findings import Finding, Status
from agentmem.doctor.live.scripted_model import ModelRequest
from agentmem.sharing.items import Item
from agentmem.sharing.kinds.commands import SlashCommands
from agentmem.sharing.kinds.instructions import Instructions
from agentmem.sharing.kinds.servers import Servers
from agentmem.sharing.kinds.skills import Skills
from agentmem.sharing.kinds.subagents import Subagents
from agentmem.sharing.machine import Machine
from agentmem.sharing.survey import amount

CHECK = "live items"
_MAX_NAMED = 5
# An entry of a list of skills, commands or subagents: an element, or else a line.
_ELEMENT = r"(?s)<skill>\s*<name>\s*([^<]+?)\s*</name>(.*?)</skill>"
_LINE = (
    r"(?m)^(?:- \**|(?=\S+: \{$))([^\n*(]{1,200}?)\**(?: \([^)\n]*\))?"
    r"(?:$|: \{\n(.*)|(?::| ->) (.*))"
)


class Counted(NamedTuple):
    """One item, with what the request has of it."""

    item: Item
    times: int
    characters: int

    @property
    def agrees(self) -> bool:
        if self.item.state == "differs":  # it may be either version
            return True
        return min(self.times, 2) == {"on": 1, "twice": 2}.get(self.item.state, 0)

    @property
    def is_certain(self) -> bool:
        """False where doctor's own run, or something that the agent brings, can be the cause."""
        is_unseen_server = self.item.kind == "servers" and not self.times
        return not is_unseen_server and self.item.state != "missing"

    def to_json(self) -> dict[str, object]:
        kind, name, scope, _, state, *_ = self.item
        counts = {"times": self.times, "characters": self.characters}
        return {"kind": kind, "name": name, "scope": scope, "state": state, **counts}


def check_items(host: Host, agent: Agent, request: ModelRequest) -> Iterator[Finding]:
    counted = list(_counted(Machine(host, [agent]), agent, request))
    if not counted:
        return
    got = grouped((each for each in counted if each.times), lambda each: each.item.kind)
    sizes = [
        f"{amount(kind, len(group))} ({count(sum(e.characters for e in group), 'character')})"
        for kind, group in got.items()
    ]
    detail = f"live, the model got {', '.join(sizes) or 'none of your items'}"
    finding = Finding(agent.name, CHECK, "ok", detail, items=[each.to_json() for each in counted])
    wrong = sorted((each for each in counted if not each.agrees), key=lambda e: not e.is_certain)
    if not wrong:
        yield finding
        return
    differences = "; ".join(
        f"{item.kind} {one_line(item.name, 40)} is {item.state}, and came {count(times, 'time')}"
        for item, times, _ in wrong[:_MAX_NAMED]
    )
    more = f"; and {len(wrong) - _MAX_NAMED} more" if len(wrong) > _MAX_NAMED else ""
    fix = f"Start `{agent.name}` here, and see what it reports. A setting or a plugin may be why."
    if all(each.item.kind == "servers" for each in wrong):
        fix = "Run `agentmem servers check --run`."
    status: Status = "fail" if wrong[0].is_certain else "warn"
    yield finding._replace(status=status, detail=f"unlike status: {differences}{more}", fix=fix)


def _counted(machine: Machine, agent: Agent, request: ModelRequest) -> Iterator[Counted]:
    text = html.unescape("\n".join(texts_in(request.body)))
    found = [*re.finditer(_ELEMENT, text), *re.finditer(_LINE, text)]
    entries = grouped(found, lambda entry: _plain(entry[1]))
    for target in machine.targets.values():
        servers = Servers(machine, target)
        for item in (item for item in servers.items() if item.agent == agent.name):
            server = servers.found.get(item.name, {}).get(agent.name)
            # Doctor's proxy keeps a remote server from connecting.
            if server and not server.definition.url:
                size = _server_size(item.name, request, text)
                yield Counted(item, int(size > 0), size)
        instructions = Instructions(machine, target)
        for item in (item for item in instructions.items() if item.agent == agent.name):
            if item.name == instructions.item_name and (shared := instructions.shared_text()):
                times = _times_of_text(shared, text)
                yield Counted(item, times, times * len(shared))
        for kind in (each(machine, target) for each in (Skills, Subagents, SlashCommands)):
            for item in (item for item in kind.items() if item.agent == agent.name):
                holders = kind.found[item.name]
                own = holders.get(agent.name) or next(iter(holders.values()))
                if item.state == "dropped" and own.listed_as:  # another of that name is listed
                    continue
                named = entries.get(_plain(own.listed_as or item.name), [])
                matching = _about(own.description, named)
                if not matching and item.state == "on":  # the agent may word it differently
                    matching = named[:1]
                yield Counted(item, len(matching), sum(len(entry[0]) for entry in matching))


def _about(description: str, named: list[re.Match[str]]) -> list[re.Match[str]]:
    """Return the entries that are about this item, and not about another of the same name."""
    start = _plain(description.partition("\\n")[0])[:20]
    texts = {entry: "".join(filter(None, entry.groups()[1:])) for entry in named}
    described = [entry for entry, text in texts.items() if start and start in _plain(text)]
    # Codex sends no descriptions, and others leave them out of a long list.
    bare = r"\s*$|\(file:|\s*<(?:location|description></)"
    return described or [entry for entry, text in texts.items() if re.match(bare, text)]


def _plain(text: str) -> str:
    return re.sub(r"\W+", "-", text)


def _times_of_text(instructions: str, request: str) -> int:
    """Count a text by its lines, since agents add headings, and drop comments and imports."""
    visible = re.sub(r"(?s)<!--.*?-->|\A---\n.*?\n---", "", html.unescape(instructions))
    lines = {line.strip() for line in visible.splitlines() if "@" not in line} - {""}
    longest = sorted(lines, key=len)[-10:]
    times = [request.count(line) // visible.count(line) for line in longest]
    # An agent that cuts a long file still has some of them.
    return min(filter(None, times)) if sum(map(bool, times)) > len(times) / 2 else 0


def _server_size(name: str, request: ModelRequest, text: str) -> int:
    """Return how many characters a server's tools take: as schemas, or as names in a list."""
    spelled = "[-_]".join(map(re.escape, re.split(r"[^A-Za-z0-9]", name)))
    is_its_tool = re.compile(rf"(mcp__?)?{spelled}[-_]").match
    schemas = [tool for called, tool in request.tool_definitions() if is_its_tool(called)]
    lines = re.findall(rf"(?m)^.{{0,4}}\bmcp__{spelled}(?:__|\b).*", text)
    return sum(len(json.dumps(tool)) for tool in schemas) or sum(map(len, lines))
