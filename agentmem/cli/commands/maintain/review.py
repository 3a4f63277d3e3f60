"""`review`: go through the memories that need a person's decision, one at a time."""

from agentmem.api.memories import Memories
from agentmem.base.errors import AgentmemError
from agentmem.base.host import Host
from agentmem.base.text import count
from agentmem.cli import output
from agentmem.cli.arguments import open_memories
from agentmem.cli.command import Args, Result, View, command
from agentmem.cli.external_editor import edit_by_hand
from agentmem.cli.views import memory as views
from agentmem.store.memory import Memory
from agentmem.store.store import Store

_ACTIONS = {
    "keep": "it is worth having",
    "verify": "it is still true of its files",
    "edit": "open it in your editor",
    "promote": "keep it, and share it with the team",
    "delete": "move it to the trash",
    "skip": "decide later",
}


@command(example="agentmem review")
def review(args: Args, host: Host) -> Result:
    memories, store = open_memories(host)
    waiting = memories.needing_review()
    data = {"memories": [{**memory.to_json(), "reasons": reasons} for memory, reasons in waiting]}
    if not waiting:
        return Result(data, "Nothing needs you.")
    if args.json or not output.interactive():

        def view() -> View:
            yield from (
                views.entry(memory, [f"why: {', '.join(reasons)}"]) for memory, reasons in waiting
            )
            yield "\nRun `agentmem review` in a terminal to go through them."

        return Result(data, view)

    reviewed = 0
    for number, (memory, reasons) in enumerate(waiting, 1):
        output.show(
            f"\n[{number}/{len(waiting)}] {', '.join(reasons)}", *views.in_full(store, memory), ""
        )
        action = _ask_and_apply(memories, store, memory)
        if action is None:
            break
        reviewed += action != "skip"
    return Result(data, f"Reviewed {reviewed} of {count(len(waiting), 'memory')}.")


def _ask_and_apply(memories: Memories, store: Store, memory: Memory) -> str | None:
    """Ask for an action until one succeeds, and return it. Return None if the person quits."""
    import questionary

    offered = {"promote": memory.scope != "team", "verify": bool(memory.files)}
    choices = [
        questionary.Choice(f"{name}: {about}", name, shortcut_key=name[0])
        for name, about in _ACTIONS.items()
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
            _apply(action, memories, store, memory)
        except AgentmemError as error:
            output.print_problem("error", str(error))
        else:
            return action


def _apply(action: str, memories: Memories, store: Store, memory: Memory) -> None:
    match action:
        case "keep":
            memories.keep(memory)
        case "verify":
            memories.verify(memory)
        case "edit":
            edit_by_hand(store, f"{memory.scope}:{memory.id}")
        case "promote":
            memories.keep(memory)
            memories.promote(memory, "team")
        case "delete":
            memories.delete(memory)
