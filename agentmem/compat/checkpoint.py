"""Capture's `Checkpoint`, under the class and field names of 0.1.0."""

from operator import attrgetter
from typing import Any

from agentmem.capture.session.checkpoint import Checkpoint

_FIELDS = {"work": "activity", "worked": "scanned_to", "told": "sent_to", "tried": "attempted_to"}


def _alias(name: str) -> property:
    return property(attrgetter(name), lambda self, value: setattr(self, name, value))


class Progress(Checkpoint):
    work, worked, told, tried = map(_alias, _FIELDS.values())

    def __init__(self, *values: Any, **fields: Any) -> None:
        super().__init__(*values, **{_FIELDS.get(key, key): each for key, each in fields.items()})
