"""Check a tool call against the guards before it runs: `block` denies it and `warn` asks."""

from pathlib import Path

from agentmem.adapters.events import NOTHING, Event, Reply
from agentmem.hooks.guards.hits import record_hits
from agentmem.hooks.guards.violations import find_violations
from agentmem.hooks.paths import ToolEffects
from agentmem.hooks.session_state import open_session
from agentmem.hooks.tool_effects import effects_of
from agentmem.store.context import markup
from agentmem.store.guards.lookup import GuardLookup
from agentmem.store.guards.violations import GuardViolation
from agentmem.store.memory import Memory
from agentmem.store.store import Store

_MAX_SHOWN = 3
_BLOCKED = "Do not work around it. If it is needed, tell the person; they can do it."
_CHECK_FIRST = "Check with the person first. Once they have replied, the same call goes through."
_PERSON_ONLY = "is only for the person to run. Tell them if it is needed."
_MAX_OWN_COMMANDS = 20
_MAX_FOLDERS = 3


def pre_tool(store: Store, event: Event) -> Reply:
    """Allow the tool call, deny it, or have the person asked."""
    effects, lookup = effects_of(store.host, event), GuardLookup(store)
    if denied := person_only_command(lookup, effects):
        return Reply("deny", f"agentmem: `{denied}` {_PERSON_ONLY}")
    found = all_violations(store, lookup, effects)
    if blocking := [violation for violation in found if violation.blocks]:
        return _with_reason(store, event, Reply("deny", _BLOCKED), blocking)
    if found and not event.can_ask:
        with open_session(store.host, event) as session:
            waiting = [each for each in found if not session.person_has_answered(each.guard.id)]
        if waiting:
            return _with_reason(store, event, Reply("deny", _CHECK_FIRST), waiting)
    if (event.command or event.mcp) and (projects := _guards_on_files(store, lookup, effects)):
        from agentmem.hooks.guards.changes.watch import before_call

        before_call(store, event, projects, (each.guard for each in found if each.kind == "edit"))
    return _with_reason(store, event, Reply("ask"), found) if found and event.can_ask else NOTHING


def _guards_on_files(
    store: Store, lookup: GuardLookup, effects: ToolEffects
) -> dict[Path, list[Memory]]:
    """Return the guards on files of each project that the call works in, by its root."""
    visited = list(dict.fromkeys(call.folder for call in effects.calls if call.folder))
    folders = [store.project.root, *(Path(each).resolve() for each in visited[:_MAX_FOLDERS])]
    return {
        root: on_files
        for folder in folders
        for root, guards in lookup.projects(folder)
        if (on_files := [guard for guard in guards if guard.files])
    }


def person_only_command(lookup: GuardLookup, effects: ToolEffects) -> str | None:
    """Return the `agentmem` command or flag in a shell line that only the person may use."""
    for words, folder in effects.agentmem[:_MAX_OWN_COMMANDS]:
        from agentmem.hooks.guards import own_commands  # few tool calls run agentmem

        if denied := own_commands.person_only_part(words):
            return denied
        if denied := own_commands.switching_part(lookup, words, folder):
            return denied
    return None


def all_violations(store: Store, lookup: GuardLookup, effects: ToolEffects) -> list[GuardViolation]:
    """Return what the call would violate, including the guards that it changes through agentmem."""
    found: list[GuardViolation] = []
    for words, folder in effects.agentmem[:_MAX_OWN_COMMANDS]:
        from agentmem.hooks.guards import own_commands

        guards = own_commands.guards_changed_by_command(store, words, folder)
        found += (GuardViolation(guard, guard.id, own_file=True) for guard in guards)
    return found + find_violations(lookup, effects)


def _with_reason(store: Store, event: Event, reply: Reply, found: list[GuardViolation]) -> Reply:
    """Add the guards' text to the reply as its reason, and count each guard as used."""
    guards = list({violation.guard.id: violation.guard for violation in found}.values())
    what = markup.escape_tags(found[0].summary)
    reason = markup.notes(map(_with_placeholder_content, guards[:_MAX_SHOWN]), most=600)
    text = f"agentmem: {what}. {reply.text}".rstrip() + f"\n{reason}"
    why = "asked about a tool call" if reply.kind == "ask" else "denied a tool call"
    record_hits(store, event, guards, text, why)
    return reply._replace(text=text)


def _with_placeholder_content(guard: Memory) -> Memory:
    if guard.content or guard.title != guard.id:
        return guard
    return guard._replace(content="Its file cannot be read; `agentmem doctor` says why.")
