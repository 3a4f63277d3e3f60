"""Which shared requirements the person has accepted on this machine.

A held turn reaches the model as an order to run a command, and anyone who can commit to a
repository can write a team memory. So the record is kept outside the repository.
"""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from agentmem.base.database import connect, state_database
from agentmem.base.errors import AgentmemError, Invalid, Refused
from agentmem.base.text import sha256_hex
from agentmem.guards.active import active_guards
from agentmem.store.memory import SHARED_SCOPES, Memory
from agentmem.store.store import Store

# The reason that `review` gives for such a guard.
UNACCEPTED = "requires a command"

_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS accepted (
        project TEXT, command TEXT, reason TEXT, PRIMARY KEY (project, command, reason))""",
)


class Acceptances:
    """What the person has accepted in one project, as read at one moment."""

    def __init__(self, store: Store) -> None:
        self._rows: set[tuple[str, str]] = set()
        if os.path.isfile(_path(store)):
            with suppress(sqlite3.Error), closing(connect(_path(store))) as db:
                query = "SELECT command, reason FROM accepted WHERE project = ?"
                for project_id in (store.project.id, *store.project.former_ids):
                    self._rows.update(db.execute(query, (project_id,)))

    def covers_command(self, guard: Memory) -> bool:
        """Whether the guard's requirement may hold a turn."""
        return not is_shared(guard) or any(command == guard.requires for command, _ in self._rows)

    def covers_reason(self, guard: Memory) -> bool:
        """Whether the guard's text is as the person saw it, so that a hold may quote it."""
        return not is_shared(guard) or (guard.requires, _reason(guard)) in self._rows


def is_shared(memory: Memory) -> bool:
    """Whether someone else can have written it."""
    return memory.scope in SHARED_SCOPES


def awaiting_acceptance(store: Store) -> list[Memory]:
    """Return the shared guards whose required command the person has not accepted."""
    shared = [guard for guard in active_guards(store) if guard.requires and is_shared(guard)]
    if not shared:
        return []
    accepted = Acceptances(store)
    return [guard for guard in shared if not accepted.covers_command(guard)]


def accept(store: Store, guard: Memory) -> None:
    """Let the guard's command hold turns in this project, until that command changes."""
    if store.by_agent:
        raise Refused(
            "an agent cannot accept a required command",
            "Ask the person to run `agentmem review`.",
            code="guard",
        )
    if not guard.requires:
        raise Invalid(f"{guard.id} requires no command", "There is nothing to accept.")
    with state_database(_path(store), _SCHEMA) as db:
        row = (store.project.id, guard.requires, _reason(guard))
        db.execute("INSERT OR IGNORE INTO accepted VALUES (?, ?, ?)", row)
    if not Acceptances(store).covers_command(guard):  # an unwritable database fails silently
        folder = store.host.display(store.host.state_dir)
        raise AgentmemError(f"the acceptance could not be saved in {folder}", "Make it writable.")


def _reason(guard: Memory) -> str:
    # The whole hash, since a short one could be matched on purpose.
    return sha256_hex(ascii((*guard.identity, guard.description, guard.files)).encode())


def _path(store: Store) -> Path:
    return store.host.state_dir / "accepted.db"
