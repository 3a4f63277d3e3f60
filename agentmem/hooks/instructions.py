"""Give the root's instruction file to an agent that does not load it, once per context window."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from agentmem.adapters import registry
from agentmem.adapters.events import Event
from agentmem.hooks.delivery import ChosenMemory, Delivery
from agentmem.rules.kinds import RULE_FILES
from agentmem.rules.overlap import line_offsets, line_weights
from agentmem.state.sessions import Session
from agentmem.store.context import markup
from agentmem.store.memory import LINKED, Memory
from agentmem.store.store import Filter, Store, with_cache_recovery

_WHY = "the project's instructions"


class Instructions(NamedTuple):
    """The file that a context window starts with, and the linked memories that it holds."""

    name: str
    text: str
    sections: list[Memory]


@with_cache_recovery
def take_instructions(store: Store, event: Event) -> Instructions | None:
    """Return what this agent must be given, and take its sections out of the store's answers."""
    # Most prompts do not start a session, and need neither.
    from agentmem.outgoing.files import ClosedFiles  # noqa: PLC0415
    from agentmem.rules.root_file import root_file  # noqa: PLC0415

    def may_read(path: Path) -> bool:
        return not ClosedFiles(store, event.agent).among_linked([str(path)])

    file = root_file(store, registry.get(event.agent), may_read)
    if file is None:
        return None
    held = _held_by(store, [file.name])
    hide_rows(store, held)
    return Instructions(*file, list(held.values()))


def with_instructions(
    delivery: Delivery, instructions: Instructions | None, event: Event, session: Session
) -> Delivery:
    """Put the instructions before the memories, in the room that these leave."""
    if instructions is None:
        return delivery
    name, text, _ = instructions
    protocol, in_history = registry.get(event.agent).protocol, f"history has {name}"
    if session.was_in_window(in_history) and (
        event.start_reason == "resume" or event.name == "prompt"
    ):
        return delivery
    if protocol.resume_keeps_start or event.name == "prompt":
        session.first_in_window(in_history)
    room = protocol.start_bytes - len(delivery.text.encode()) - 1
    block, given = markup.instructions(name, text), instructions.sections
    if len(block.encode()) > room:
        start = _start_of(text, room - len(markup.instructions(name, "", is_cut=True).encode()))
        block, lines = markup.instructions(name, start, is_cut=True), line_offsets(start)
        given = [each for each in given if line_weights(each.content).keys() <= lines.keys()]
    session.mark_shown(given)
    in_full = [*(ChosenMemory(each, "start", _WHY) for each in given), *delivery.in_full]
    return delivery._replace(text=f"{block}\n{delivery.text}".strip(), in_full=in_full)


@with_cache_recovery
def root_sections(store: Store) -> dict[int, Memory]:
    """Return, by row, the sections of the root's files that the agent does not load by itself."""
    own = store.index_for(Filter(LINKED)).agent_files
    if own is None:
        return {}
    return _held_by(store, [name for name in RULE_FILES if name not in own.paths])


def hide_rows(store: Store, rows: Iterable[int]) -> None:
    """Keep linked memories out of this request's answers, where they would take others' places."""
    if files := store.index.agent_files:
        store.index.agent_files = files._replace(withheld=[*files.withheld, *rows])


def _held_by(store: Store, names: list[str]) -> dict[int, Memory]:
    clause = f"WHERE row IN (SELECT row FROM holders WHERE path IN ({','.join('?' * len(names))}))"
    return store.index.select(clause, names)


def _start_of(text: str, room: int) -> str:
    """Return as much of a text as fits once escaped, up to a heading or else the end of a line."""
    start = markup.escape_tags(text).encode()[: max(room, 0)].decode(errors="ignore")
    ends = (start.rfind(boundary) for boundary in ("\n#", "\n", " "))
    return start[: next((end for end in ends if end > len(start) // 2), len(start))].rstrip()
