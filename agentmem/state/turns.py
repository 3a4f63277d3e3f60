"""What the current turn has edited and run, as far as required commands need it."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypedDict

from agentmem.adapters.events import Event
from agentmem.base.database import state_database
from agentmem.base.host import Host
from agentmem.base.text import short_hash
from agentmem.state.paths import sessions_database

_SCHEMA = ("CREATE TABLE IF NOT EXISTS turns (session TEXT PRIMARY KEY, record TEXT, at REAL)",)


class TurnRecord(TypedDict):
    """One turn of a conversation, with its subagents. Times are Unix times."""

    # When the turn began, or 0 if that is not known.
    started: float
    # Each edit's time, its file, and the guards whose `except` lets it through.
    edits: list[list[Any]]
    # Whether a command or another server's tool ran, which may have edited any file.
    ran_programs: bool
    # For each required command, when each of its parts last passed.
    passed: dict[str, dict[str, float]]
    # For each guard, when a command of its `except` last ran.
    excused: dict[str, float]
    held: bool


@contextmanager
def open_turn(host: Host, event: Event) -> Iterator[TurnRecord]:
    """Open the record of the event's turn, in one transaction. Changes to it are saved."""
    session = short_hash(event.session or event.folder)
    with state_database(sessions_database(host), _SCHEMA) as db:
        found = db.execute("SELECT record FROM turns WHERE session = ?", (session,)).fetchone()
        turn: TurnRecord = json.loads(found[0]) if found else _empty(started=0)
        yield turn
        row = session, json.dumps(turn), time.time()
        db.execute("REPLACE INTO turns VALUES (?, ?, ?)", row)


def start_turn(host: Host, event: Event) -> None:
    """Forget the turn so far, and begin the next."""
    with open_turn(host, event) as turn:
        turn.update(_empty(started=time.time()))


def _empty(started: float) -> TurnRecord:
    return TurnRecord(
        started=started, edits=[], ran_programs=False, passed={}, excused={}, held=False
    )
