"""Compare an agent's files with a set-up, and make them match it."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from agentmem.adapters.agent import Agent
from agentmem.adapters.places import ConfigFile, ConfigFormat, Target
from agentmem.base.errors import AgentmemError, Refused, explain
from agentmem.base.jsondata import parse_json
from agentmem.installer.entries.config import SettingEntry
from agentmem.installer.entries.entry import Entry, Place
from agentmem.installer.entries.removal import remove_entries
from agentmem.installer.entries.text import FileEntry, LinkEntry
from agentmem.installer.pending_files import PendingFiles, is_read_only
from agentmem.installer.plan import InstallJob
from agentmem.installer.receipt import Owned, Receipt, where_of

# put: it is wanted here.  move: it is wanted, but not here, so take it out if it is found.
# remove: it is not wanted.  leave: only see whether it is there.
Intent = Literal["put", "move", "remove", "leave"]
_FORMATS: dict[str, ConfigFormat] = {".toml": "toml", ".yaml": "yaml"}


class Item(Protocol):
    """Something that agents can be given, such as a server or a command. See `kinds/`."""

    def entries(self, agent: Agent, target: Target) -> Iterable[Entry]:
        """Return its entry for each place that the agent has for its kind."""


class Setup(NamedTuple):
    """The items that an agent should have, and those that it should not."""

    wanted: Sequence[Item]
    # Those that are known by their content, and so can be removed with no receipt.
    unwanted: Sequence[Item] = ()
    ignored: Sequence[Item] = ()


class Step(NamedTuple):
    """One entry, what the set-up wants of it, and what its file holds of it."""

    entry: Entry
    intent: Intent
    place: Place
    found: list[Any]
    is_taken: bool = False  # by something that is not ours
    error: AgentmemError | None = None  # the file cannot be read

    @property
    def shows_install(self) -> bool:
        """Whether this is evidence that the set-up was installed, working or not."""
        if self.entry.kind == "approvals":  # the person may have written it
            return False
        # Only a file that has our name in it is parsed, so a broken one counts too.
        return bool(self.found) or (self.error is not None and self.error.code == "unparsable")


def compare(files: PendingFiles, agent: Agent, target: Target, setup: Setup) -> list[Step]:
    """Return a step for each place in which the agent may have something of the set-up."""

    def entries(items: Sequence[Item]) -> list[Entry]:
        return [entry for item in items for entry in item.entries(agent, target)]

    wanted = entries(setup.wanted)
    by_intent: dict[Intent, Iterable[Entry]] = {
        "put": [entry for entry in wanted if entry.in_use],
        "move": [entry for entry in wanted if not entry.in_use],
        "leave": entries(setup.ignored),
        "remove": entries(setup.unwanted),
    }
    steps: dict[Place, Step] = {}
    for intent, listed in by_intent.items():
        for entry in listed:
            if (place := entry.place(files)) not in steps:  # the first intent for a place holds
                steps[place] = _step(files, entry, intent, place)
    return list(steps.values())


def carry_out(files: PendingFiles, steps: Sequence[Step], kept: Container[Place] = ()) -> None:
    """Make the edits. The places in `kept`, which other agents use, lose nothing."""
    for step in steps:
        if step.intent == "put":
            _put(files, step)
    removals = [s for s in steps if s.place not in kept and _is_to_be_removed(files, s, steps)]
    remove_entries(files, [step.entry for step in removals])


def match_item(
    files: PendingFiles, label: str, wanted: Sequence[Entry], unwanted: Sequence[Entry] = ()
) -> None:
    """Put and remove the entries of one of the person's items: all of them, or none."""
    with files.for_item(label):
        for entry in wanted:
            entry.put(files)
        places = {entry.place(files) for entry in wanted} if unwanted else ()
        remove_entries(files, [entry for entry in unwanted if entry.place(files) not in places])


def written_by(receipt: Receipt, owner: str, target: Target) -> dict[str, list[Entry]]:
    """Return the files, links and settings that an owner has written at a scope, by item."""
    written: dict[str, list[Entry]] = {}

    def add(by: Owned, entry: Callable[..., Entry], **fields: Any) -> None:
        if (by.owner, by.where) == (owner, where_of(target)):
            kind = by.item.partition("/")[0]
            written.setdefault(by.item, []).append(entry(kind=kind, by=by, **fields))

    for path, record in receipt.files.items():
        add(record.by, LinkEntry if record.is_link else FileEntry, path=path, content=b"")
        for by, key, value, is_list_item, _ in record.keys:
            if (setting := parse_json(value)) is not None:  # a server's entry has only a hash
                file = ConfigFile(path, _FORMATS.get(path.suffix, "jsonc"))
                add(by, SettingEntry, file=file, key=key, value=setting, is_list_item=is_list_item)
    return written


def agent_job(target: Target, agent: Agent, edit: Callable[[PendingFiles], None]) -> InstallJob:
    return InstallJob(agent.name, agent.title, edit, target.project)


def _step(files: PendingFiles, entry: Entry, intent: Intent, place: Place) -> Step:
    try:
        found = entry.find(files)
        is_taken = intent == "put" and not found and entry.is_taken(files)
    except (AgentmemError, OSError) as error:
        return Step(entry, intent, place, [], error=explain(error))
    return Step(entry, intent, place, found, is_taken)


def _put(files: PendingFiles, step: Step) -> None:
    entry = step.entry
    if not entry.if_left_out:
        entry.put(files)
        return
    try:
        if not step.found and is_read_only(files.real(entry.path)):
            raise Refused(f"{entry.open(files).name} is read-only")
        entry.put(files)
    except (AgentmemError, OSError) as error:
        files.note(f"{entry.if_left_out}: {explain(error).cause}.")


def _is_to_be_removed(files: PendingFiles, step: Step, steps: Sequence[Step]) -> bool:
    entry = step.entry
    is_recorded = files.real(entry.path) in files.receipt.files
    if step.intent == "move":
        return bool(step.found) and (is_recorded or not entry.could_be_the_persons)
    if step.intent != "remove":
        return False
    if is_recorded:
        return True
    if entry.could_be_the_persons:
        return any(other.shows_install for other in steps if other.entry.path == entry.path)
    # A file that cannot be opened, and that install never wrote, is skipped.
    return step.error is None or step.place[0] in files.opened
