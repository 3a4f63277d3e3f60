"""Say how an agent's files differ from a set-up, from the steps that the engine would take."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from agentmem.installer.engine import Step
from agentmem.installer.entries.entry import Kind, Place

Reason = Literal["missing", "misplaced", "duplicate"]


class Difference(NamedTuple):
    """Something that is not as the set-up wants it. One that is only outdated is not listed."""

    reason: Reason
    kind: Kind
    # Such as the events of hooks, and the same in words.
    parts: list[str]
    title: str
    wanted_in: Path
    # The other files that have it.
    found_in: list[Path]


def differences(steps: Sequence[Step], kept: Container[Place] = ()) -> Iterator[Difference]:
    """Yield the differences of each file. What stands in a `kept` place is another agent's."""
    by_file: dict[tuple[Kind, Path], list[Step]] = {}
    for step in steps:
        if step.intent == "put" and step.entry.parts():
            by_file.setdefault((step.entry.kind, step.entry.path), []).append(step)
    for (kind, path), wanted in by_file.items():
        if not any(step.error or step.is_taken for step in wanted):
            others = [s for s in steps if s.entry.kind == kind and s.entry.path != path and s.found]
            strays = [s for s in others if s.intent == "move" and s.place not in kept]
            yield from _in_file(wanted, others, strays)


def _in_file(wanted: list[Step], others: list[Step], strays: list[Step]) -> Iterator[Difference]:
    entry = wanted[0].entry
    due = [part for step in wanted for part in step.entry.parts()]
    here, astray = _found(wanted), _found(strays)
    by_reason: dict[Reason, list[str]] = {
        "missing": [part for part in due if not here[part] and not astray[part]],
        "misplaced": [part for part in due if not here[part] and astray[part]],
        "duplicate": [part for part in due if here[part] and here[part] + astray[part] > 1],
    }
    for reason, parts in by_reason.items():
        if parts:
            holders = others if reason == "missing" else strays
            paths = [step.entry.path for step in holders if _found([step]).keys() & parts]
            found_in = list(dict.fromkeys(paths))
            yield Difference(reason, entry.kind, parts, entry.describe(parts), entry.path, found_in)


def _found(steps: Iterable[Step]) -> Counter[str]:
    return Counter(part for step in steps for part in step.entry.parts(step.found))
