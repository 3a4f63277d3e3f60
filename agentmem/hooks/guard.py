"""Before a tool runs: `block` denies, `warn` asks, and the memory is the reason."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from agentmem.adapters.events import NOTHING, Event, Reply
from agentmem.base.errors import AgentmemError
from agentmem.base.text import one_line
from agentmem.hooks.session_state import open_session
from agentmem.hooks.tool_effects import effects_of
from agentmem.store import usage
from agentmem.store.context import markup
from agentmem.store.folders import scan
from agentmem.store.guards.active import active_guards
from agentmem.store.guards.violations import GuardViolation, violations
from agentmem.store.ids import choose_id, split_scope
from agentmem.store.memory import Memory
from agentmem.store.store import Store

_MOST_SHOWN = 3
_BLOCKED = "Do not work around it. If the change is needed, tell the person; they can make it."
_CHECK_FIRST = "Check with the person first. Once they have replied, the same edit goes through."
# The commands that can weaken the memories that they name.
_WEAKENING = ("rm", "forget", "edit", "restore")
# Their options that take no value.
_SWITCHES = ("--", "--json", "--purge", "--pin", "--team", "--global", "--force")


def pre_tool(store: Store, event: Event) -> Reply:
    effects = effects_of(store.host, event)
    found = [breach for call in effects.agentmem[:20] for breach in _lifted(store, *call)]
    found += violations(store, effects.writes) if effects.writes else ()
    if blocking := [breach for breach in found if breach.blocks]:
        return _stop(store, Reply("deny", _BLOCKED), blocking)
    if found and event.can_ask:
        return _stop(store, Reply("ask"), found)
    if found:
        with open_session(store.host, event) as session:
            found = [each for each in found if not session.person_has_answered(each.guard.id)]
    return _stop(store, Reply("deny", _CHECK_FIRST), found) if found else NOTHING


def _stop(store: Store, reply: Reply, found: list[GuardViolation]) -> Reply:
    guards = list({breach.guard.id: breach.guard for breach in found}.values())
    usage.record(store, guards, "guard")
    first = found[0]
    path = markup.escape_tags(one_line(first.path, 200))
    what = (
        f"{path} is a guard, which only the person may change"
        if first.own_file
        else f"{path} is guarded"
    )
    reason = markup.notes(map(_readable, guards[:_MOST_SHOWN]), most=600)
    return reply._replace(text=f"agentmem: {what}. {reply.text}".rstrip() + f"\n{reason}")


def _readable(guard: Memory) -> Memory:
    if guard.content or guard.title != guard.id:
        return guard
    return guard._replace(content="Its file cannot be read; `agentmem doctor` says why.")


def _lifted(store: Store, words: list[str], folder: str) -> Iterator[GuardViolation]:
    """The guards that an `agentmem` command would change. The CLI trusts whoever runs it."""
    from agentmem.hooks.shell.programs import operands as shell_operands

    words = [part for word in words[:200] for part in _split_option(word)]
    options = dict(pairwise(words))
    operands = shell_operands(
        words, [word for word in words if word.startswith("--") and word not in _SWITCHES]
    )
    if not operands or operands[0] not in (*_WEAKENING, "add", "org"):
        return
    start = Path(folder, options.get("--project", ""))
    there = Store(store.host._replace(project=start))
    guards = active_guards(there)
    if operands[:2] == ["org", "rm"]:
        yield from (GuardViolation(g, g.id, own_file=True) for g in guards if g.scope == "org")
    refs = operands[1:] if operands[0] in _WEAKENING else [options.get("--name", "")]
    ids = {stamp[0][: -len(".md")] for each in there.folders for stamp in scan(each.path)}
    for ref in filter(None, refs[:20] if guards else ()):
        with suppress(AgentmemError):
            named = choose_id(split_scope(ref)[1], ids)
            yield from (GuardViolation(g, g.id, own_file=True) for g in guards if g.id == named)


def _split_option(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]
