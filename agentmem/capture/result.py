"""The result of one capture run."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from agentmem.base.errors import AgentmemError
from agentmem.store.memory import Memory
from agentmem.store.store import Store
from agentmem.store.write.transaction import Transaction, transaction


@dataclass
class CaptureResult:
    """The memories that a capture saved, the items it skipped, and its failure if any."""

    dry_run: bool = False
    saved: list[Memory] = field(default_factory=list)
    # The reason for each skipped item. These are logged, so they must not quote the conversation.
    skipped: dict[str, str] = field(default_factory=dict)
    # The model that answered, if one did.
    model: str = ""
    failure: AgentmemError | None = None

    def changes(self, store: Store) -> AbstractContextManager[Transaction]:
        """Open the transaction for this capture's writes. A dry run's is never committed."""
        return transaction(store, dry_run=self.dry_run)

    def to_json(self) -> dict[str, Any]:
        return {
            "memories": [memory.to_json() for memory in self.saved],
            "skipped": [{"what": what, "why": why} for what, why in self.skipped.items()],
            "model": self.model or None,
            "failure": str(self.failure) if self.failure else None,
            "dry_run": self.dry_run,
        }
