"""What the hooks remember of a session between one process and the next."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agentmem.adapters.events import Event
from agentmem.base.database import state_database
from agentmem.base.dates import DAY
from agentmem.base.host import Host
from agentmem.base.text import short_hash
from agentmem.store.memory import Memory

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS facts (
        session TEXT, name TEXT, value TEXT, at REAL, PRIMARY KEY (session, name)) WITHOUT ROWID""",
)
_KEPT_SECONDS = 14 * DAY
# The same start, sent again within this time, is a second copy of our hook firing.
_ECHO_SECONDS = 10
_NEW_CONTEXT = ("compact", "clear")


class Session:
    """Each method is part of one transaction, so two hooks on one event cannot both answer."""

    def __init__(self, db: sqlite3.Connection, event: Event) -> None:
        self._db = db
        # The person talks to the conversation. A subagent has a context window of its own.
        self._conversation = short_hash(event.session or event.folder)
        self._window = f"{self._conversation} {short_hash(event.subagent)}"

    def claim_start(self, source: str, generation: str) -> bool:
        """Whether this start still needs its context. A new context forgets what was shown."""
        start = {"source": source, "generation": generation, "at": time.time(), "quiet": True}
        if _is_echo(start, self._get(self._window, "start")):
            return False
        if source in _NEW_CONTEXT:
            self._db.execute("DELETE FROM facts WHERE session = ?", (self._window,))
        self._db.execute("DELETE FROM facts WHERE at < ?", (time.time() - _KEPT_SECONDS,))
        self._set(self._window, "start", start)
        return True

    @property
    def has_started(self) -> bool:
        return self._get(self._window, "start") is not None

    def end(self) -> None:
        """A start that follows an end is no echo, however soon it comes."""
        self._amend_start(at=0)

    def unseen(self, memories: Iterable[Memory]) -> list[Memory]:
        """Those not yet shown in full, or corrected since."""
        return [memory for memory in memories if not self._get(self._window, _shown(memory))]

    def mark_shown(self, memories: Iterable[Memory]) -> None:
        for memory in memories:
            self._set(self._window, _shown(memory), True)

    def note_activity(self) -> None:
        self._amend_start(quiet=False)

    def put_off(self, *, start: bool = False, ids: Iterable[str] = ()) -> None:
        """Keep context for the next event at which the agent will take it."""
        had_start, waiting = self.take_waiting()
        self._set(self._window, "waiting", [start or had_start, list({*waiting, *ids})])

    def take_waiting(self) -> tuple[bool, list[str]]:
        start, ids = self._get(self._window, "waiting") or (False, [])
        self._db.execute(
            "DELETE FROM facts WHERE session = ? AND name = 'waiting'", (self._window,)
        )
        return start, sorted(ids)

    def count_message(self) -> None:
        self._set(self._conversation, "messages", self._messages + 1)

    def person_has_answered(self, question: str) -> bool:
        """Whether they have sent a message since this was first asked. Asks it if need be."""
        name = f"asked {short_hash(question)}"
        asked_at = self._get(self._conversation, name)
        if asked_at is None:
            self._set(self._conversation, name, self._messages)
        return asked_at is not None and self._messages > asked_at

    def first_time(self, what: str) -> bool:
        first = self._get(self._conversation, what) is None
        self._set(self._conversation, what, True)
        return first

    @property
    def _messages(self) -> int:
        return int(self._get(self._conversation, "messages") or 0)

    def _amend_start(self, **changes: object) -> None:
        if last := self._get(self._window, "start"):
            self._set(self._window, "start", {**last, **changes})

    def _get(self, session: str, name: str) -> Any:
        query = "SELECT value FROM facts WHERE session = ? AND name = ?"
        found = self._db.execute(query, (session, name)).fetchone()
        return json.loads(found[0]) if found else None

    def _set(self, session: str, name: str, value: object) -> None:
        row = (session, name, json.dumps(value), time.time())
        self._db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?)", row)


def _shown(memory: Memory) -> str:
    return f"shown {short_hash(repr(memory.identity))}"


def _is_echo(start: dict[str, Any], last: dict[str, Any] | None) -> bool:
    if not last or last["generation"] != start["generation"]:
        return False
    if start["at"] - last["at"] > _ECHO_SECONDS:
        return False
    if start["source"] in _NEW_CONTEXT:  # a short context can really be compacted twice
        return bool(last["source"] == start["source"] and last["quiet"])
    return last["source"] in (start["source"], "")  # a prompt stood in for it


def state_path(host: Host) -> Path:
    return host.state_dir / "sessions.db"


@contextmanager
def open_session(host: Host, event: Event) -> Iterator[Session]:
    with state_database(state_path(host), _SCHEMA) as db:
        yield Session(db, event)
