"""The wizard's steps about the current project: its earlier sessions, and what it now has."""

from agentmem.base.host import Host
from agentmem.base.text import count
from agentmem.capture import opt_out
from agentmem.capture.past.discovery import find_sessions
from agentmem.cli.arguments import open_memories
from agentmem.cli.command import Result, View
from agentmem.project.identity import is_no_project
from agentmem.store.store import Store


def has_earlier_sessions(host: Host) -> bool:
    """Whether `capture --past` would find a session. It reports what cannot be read."""
    with Store(host) as store:
        allowed = not store.settings.error and not opt_out.refusal(store)
        return allowed and any(find_sessions(store, lambda warning: None))


def with_project_summary(host: Host, result: Result) -> Result:
    """End the view of an install with the memories that the project now has."""

    def view() -> View:
        yield from [result.view] if isinstance(result.view, str) else result.view()
        yield from _summary(host)

    return result._replace(view=view)


def _summary(host: Host) -> View:
    memories, store = open_memories(host)
    if is_no_project(host, store.project):
        return
    stats, name = memories.stats(), store.project.name
    if not stats["total"]:
        yield f'\n{name} has no memories yet. To save one: agentmem add "Use pnpm, never npm"'
        return
    scopes = ", ".join(f"{number} {scope}" for scope, number in stats["by_scope"].items())
    yield f"\n{name} now has {count(stats['total'], 'memory')}: {scopes}."
    if stats["pinned"] or stats["guards"]:
        yield f"  {stats['pinned']} pinned, and {count(stats['guards'], 'guard')}"
    if waiting := len(memories.needing_review()):
        yield f"  {waiting} to look at: agentmem review"
