"""Write and read `capture.log`, which has one line per run, as capture has no terminal."""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from agentmem.base.dates import format_timestamp
from agentmem.base.files import append_to_log, write_atomically
from agentmem.base.secrets import redact
from agentmem.base.settings import MODEL_BACKEND
from agentmem.base.text import one_line
from agentmem.capture.result import CaptureResult
from agentmem.store.store import Store

_FAILED, _OK_WITH_MODEL, _OK_WITHOUT_MODEL = "failed", "ok", "ok-no-model"


def log_path(store: Store) -> Path:
    return store.folder("local") / "capture.log"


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


def forget(store: Store, ids: Collection[str]) -> None:
    """Remove the lines that name any of these memories."""
    with suppress(FileNotFoundError):
        lines = log_path(store).read_bytes().splitlines(keepends=True)
        kept = (line for line in lines if not any(each.encode() in line for each in ids))
        write_atomically(log_path(store), b"".join(kept))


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
