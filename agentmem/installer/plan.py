"""Planning: what each job would change. Preview, apply and doctor all go through here."""

import os
import stat
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.base.errors import AgentmemError, Refused, explain
from agentmem.base.host import Host
from agentmem.base.limits import CONFIG_FILE
from agentmem.installer.pending_files import Change, PendingFiles, display
from agentmem.installer.receipt import load_receipt


class InstallJob(NamedTuple):
    """A group of edits, such as one agent's, that is applied completely or not at all."""

    name: str
    title: str
    edit: Callable[[PendingFiles], None]
    # The project that its files belong to, and must stay inside.
    project: Path | None = None
    # The text to add by hand, for when a file cannot be written.
    snippet: Callable[[], str] | None = None


class JobResult(NamedTuple):
    """A job's changes and notes, or the error that stopped it."""

    job: InstallJob
    changes: Sequence[Change] = ()
    notes: Sequence[str] = ()
    error: AgentmemError | None = None

    @property
    def snippet(self) -> str:
        by_hand = self.error and self.error.code in ("read_only", "uneditable", "io")
        return self.job.snippet() if by_hand and self.job.snippet else ""

    def to_json(self) -> dict[str, Any]:
        changes = [
            {
                "path": str(change.path),
                "action": change.action,
                "diff": [{"where": hunk.where, "lines": hunk.lines} for hunk in change.hunks],
            }
            for change in self.changes
        ]
        error = self.error and {"code": self.error.code, "message": str(self.error)}
        return {
            "name": self.job.name,
            "ok": error is None,
            "changes": changes,
            "notes": list(self.notes),
            "error": error,
            "snippet": self.snippet,
        }


def plan(host: Host, jobs: Iterable[InstallJob]) -> list[JobResult]:
    """What `apply` would do. Each job sees the files as the earlier ones would leave them."""
    receipt = load_receipt(host)
    planned: dict[Path, bytes | None] = {}
    results = []
    for job in jobs:
        files = PendingFiles(host, deepcopy(receipt), job.project, planned)
        try:
            result = plan_job(job, files)
        except (AgentmemError, OSError) as error:
            result = JobResult(job, error=explain(error))
        else:
            receipt = files.receipt
            planned.update((change.real, change.after) for change in result.changes)
        results.append(result)
    return results


def plan_job(job: InstallJob, files: PendingFiles) -> JobResult:
    """Run a job's edits on `files`, and check that each changed file can be written."""
    job.edit(files)
    changes = files.changes()
    for change in changes:
        name = display(files.host, change.path, job.project)
        CONFIG_FILE.check(len(change.after or b""), f"with our entries, {name}")
        if not change.is_link and is_read_only(change.real):
            linked = f" (a link to {change.real})" if change.path.is_symlink() else ""
            raise Refused(
                f"{name}{linked} is read-only",
                "Make it writable and try again, or make the change where the file comes from.",
                code="read_only",
            )
    return JobResult(job, changes, files.notes)


def has_changes(outcomes: Sequence[JobResult]) -> bool:
    return any(result.changes for result in outcomes)


def is_read_only(path: Path) -> bool:
    """Whether the file is read-only.

    The mode is checked too, because a rename or the root user could replace the file anyway.
    """
    if not path.exists():
        return False
    return not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))
