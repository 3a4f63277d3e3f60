"""`review`: the memories that need a person, one at a time."""

from collections.abc import Callable

from agentmem.base.errors import AgentmemError
from agentmem.base.host import Host
from agentmem.base.text import count
from agentmem.cli import output
from agentmem.cli.arguments import open_store
from agentmem.cli.command import Args, Result, View, command
from agentmem.cli.external_editor import edit_by_hand
from agentmem.cli.views import memory as views
from agentmem.store.memory import Memory
from agentmem.store.store import Store
from agentmem.store.write import delete, promote, save
from agentmem.store.write.review import keep, needing_review


def _promote(store: Store, ref: str) -> None:
    keep(store, ref)
    promote.promote(store, ref, "team")


_ACTIONS: dict[str, tuple[str, Callable[[Store, str], object]]] = {
    "keep": ("it is worth having", keep),
    "verify": ("it is still true of its files", lambda store, ref: save.verify(store, [ref])),
    "edit": ("open it in your editor", edit_by_hand),
    "promote": ("keep it, and share it with the team", _promote),
    "delete": ("move it to the trash", lambda store, ref: delete.remove(store, [ref])),
    "skip": ("decide later", lambda store, ref: None),
}


@command(example="agentmem review")
def review(args: Args, host: Host) -> Result:
    store = open_store(host)
    waiting = needing_review(store)
    data = {"memories": [{**memory.to_json(), "reasons": why} for memory, why in waiting]}
    if not waiting:
        return Result(data, "Nothing needs you.")
    if args.json or not output.interactive():

        def view() -> View:
            yield from (views.entry(memory, [f"why: {', '.join(why)}"]) for memory, why in waiting)
            yield "\nRun `agentmem review` in a terminal to go through them."

        return Result(data, view)

    done = 0
    for place, (memory, why) in enumerate(waiting, 1):
        output.show(
            f"\n[{place}/{len(waiting)}] {', '.join(why)}", *views.in_full(store, memory), ""
        )
        action = _decide(store, memory)
        if action is None:
            break
        done += action != "skip"
    return Result(data, f"Reviewed {done} of {count(len(waiting), 'memory')}.")


def _decide(store: Store, memory: Memory) -> str | None:
    """Ask until an action works. None when the person stops."""
    import questionary

    offered = {"promote": memory.scope != "team", "verify": bool(memory.files)}
    choices = [
        questionary.Choice(f"{name}: {about}", name, shortcut_key=name[0])
        for name, (about, _) in _ACTIONS.items()
        if offered.get(name, True)
    ]
    choices.append(questionary.Choice("quit", "quit", shortcut_key="q"))
    while True:
        action: str | None = questionary.select(
            "What now?", choices, use_shortcuts=True, use_jk_keys=False
        ).ask()
        if action is None or action == "quit":
            return None
        try:
            _ACTIONS[action][1](store, f"{memory.scope}:{memory.id}")
        except AgentmemError as error:
            output.print_problem("error", str(error))
        else:
            return action
