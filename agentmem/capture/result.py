"""What one capture did."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from agentmem.base.errors import AgentmemError
from agentmem.store.memory import Memory
from agentmem.store.store import Store
from agentmem.store.write.transaction import Transaction, transaction


@dataclass
class CaptureResult:
    dry_run: bool = False
    saved: list[Memory] = field(default_factory=list)
    # What was left out, and why. These go to the log, so they quote nothing that was said.
    skipped: dict[str, str] = field(default_factory=dict)
    # The model that answered, if one did.
    model: str = ""
    failure: AgentmemError | None = None

    @contextmanager
    def changes(self, store: Store) -> Iterator[Transaction]:
        """A dry run goes through every rule of a real one, and only never commits."""
        if self.dry_run:
            yield Transaction(store)
        else:
            with transaction(store) as changes:
                yield changes

    def to_json(self) -> dict[str, Any]:
        return {
            "memories": [memory.to_json() for memory in self.saved],
            "skipped": [{"what": what, "why": why} for what, why in self.skipped.items()],
            "model": self.model or None,
            "failure": str(self.failure) if self.failure else None,
            "dry_run": self.dry_run,
        }
