"""Every kind at once: the items of `status`, and what could be shared."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from agentmem.adapters import registry
from agentmem.adapters.places import Target
from agentmem.base.errors import UsageError, did_you_mean
from agentmem.base.text import count, listed
from agentmem.sharing.items import KINDS, Item, ItemKind
from agentmem.sharing.kind import Kind
from agentmem.sharing.kinds.commands import SlashCommands
from agentmem.sharing.kinds.denials import Denials
from agentmem.sharing.kinds.instructions import Instructions
from agentmem.sharing.kinds.servers import Servers
from agentmem.sharing.kinds.skills import Skills
from agentmem.sharing.kinds.subagents import Subagents
from agentmem.sharing.machine import Machine

_CLASSES: dict[str, type[Kind[Any]] | type[Servers]] = {
    each.name: each for each in (Servers, Skills, Instructions, Subagents, SlashCommands, Denials)
}
_NOUNS = {"denials": "deny rule"}


def kind_named(name: str) -> ItemKind:
    """Return the kind for what a person typed, which may be its singular."""
    for kind in KINDS:
        if name in (kind, kind.removesuffix("s")):
            return kind
    hint = did_you_mean(name, KINDS) or f"The kinds are: {', '.join(KINDS)}."
    raise UsageError(f"there is no kind called {name}", hint)


def open_kind(machine: Machine, target: Target, name: ItemKind) -> Kind[Any] | Servers:
    return _CLASSES[name](machine, target)


def all_items(machine: Machine, kinds: Iterable[ItemKind] = KINDS) -> list[Item]:
    """Return each item of these kinds for each agent, at both scopes."""
    return [
        item
        for name in kinds
        for target in machine.targets.values()
        for item in open_kind(machine, target, name).items()
    ]


def is_offer(item: Item) -> bool:
    """Return whether `share` would give this item to its agent."""
    return item.state == "missing" and item.fix.startswith("agentmem share ")


def offers(items: Sequence[Item]) -> list[str]:
    """Say what could be shared, as in "Claude Code has 12 skills that Codex CLI lacks"."""
    holders: dict[tuple[str, str, str], str] = {}
    for item in items:
        if item.state in ("on", "manual", "twice"):
            holders.setdefault(item[:3], item.agent)
    lacking: dict[str, dict[tuple[str, str, str], list[str]]] = {}
    for item in filter(is_offer, items):
        if holder := holders.get(item[:3]):
            lacking.setdefault(holder, {}).setdefault(item[:3], []).append(item.agent)

    sentences = []
    for holder, by_item in lacking.items():
        numbers = Counter(kind for kind, _, _ in by_item)
        has = listed([amount(kind, number) for kind, number in numbers.items()])
        others = {agent for agents in by_item.values() for agent in agents}
        titles = [registry.get(name).title for name in registry.NAMES if name in others]
        is_alike = all(len(agents) == len(others) for agents in by_item.values())
        who = listed(titles) if len(titles) < 4 and is_alike else "other agents"
        verb = "lacks" if len(titles) == 1 else "lack"
        sentences.append(f"{registry.get(holder).title} has {has} that {who} {verb}.")
    return sentences


def amount(kind: str, number: int) -> str:
    """Write a number of items, as in "3 skills"."""
    if kind == "instructions":
        return kind
    return count(number, _NOUNS.get(kind, kind.removesuffix("s")))
