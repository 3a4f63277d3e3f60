"""The result of a capture run, and `capture.log`, which has a line for each run."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agentmem.base.dates import format_timestamp
from agentmem.base.errors import AgentmemError
from agentmem.base.files import append_to_log
from agentmem.base.secrets import redact
from agentmem.base.settings import MODEL_BACKEND
from agentmem.base.text import one_line
from agentmem.state.paths import CAPTURE_LOG
from agentmem.store.memory import Memory
from agentmem.store.store import Store

_FAILED, _OK_WITH_MODEL, _OK_WITHOUT_MODEL = "failed", "ok", "ok-no-model"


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

    def to_json(self) -> dict[str, Any]:
        return {
            "memories": [memory.to_json() for memory in self.saved],
            "skipped": [{"what": what, "why": why} for what, why in self.skipped.items()],
            "model": self.model or None,
            "failure": str(self.failure) if self.failure else None,
            "dry_run": self.dry_run,
        }


def log_path(store: Store) -> Path:
    return store.folder("local") / CAPTURE_LOG


def record(store: Store, agent: str, report: CaptureResult) -> None:
    """Append a line that says what a run saved and skipped, and whether it failed."""
    status = _FAILED if report.failure else _OK_WITH_MODEL if report.model else _OK_WITHOUT_MODEL
    parts = [
        *([str(report.failure).replace("\n", ". ", 1)] if report.failure else []),
        *([f"asked {report.model}"] if report.model else []),
        *(f"saved {memory.id}" for memory in report.saved),
        *(f"skipped {what}: {why}" for what, why in report.skipped.items()),
    ]
    line = f"{format_timestamp(int(time.time()))} {status} {agent}: {' | '.join(parts)}"
    append_to_log(log_path(store), one_line(redact(line), 4000))


def last_failure(store: Store) -> str | None:
    """Describe the last failed run, or return None if a later run succeeded.

    If a model is configured, only a run in which the model answered counts as a success.
    """
    wants_model = store.settings.get(MODEL_BACKEND) != "none"
    with suppress(OSError):
        for line in reversed(log_path(store).read_text("utf-8", "replace").split("\n")):
            when, _, rest = line.partition(" ")
            status, _, details = rest.partition(" ")
            if status == _FAILED:
                return one_line(f"{when}, {details.partition(' | ')[0]}")
            if status == _OK_WITH_MODEL or (status == _OK_WITHOUT_MODEL and not wants_model):
                break
    return None
