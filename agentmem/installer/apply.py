"""Apply jobs: plan each again under the lock, then write all of its files or none."""

import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from pathlib import Path

from agentmem.base.errors import AgentmemError, explain
from agentmem.base.files import remove_temp_files
from agentmem.base.host import Host
from agentmem.base.locks import Busy, locked
from agentmem.base.process import STOP_SIGNALS
from agentmem.installer.agent_lock import agent_lock
from agentmem.installer.atomic_write import ChangedSincePlanned, write_all
from agentmem.installer.backups import back_up
from agentmem.installer.pending_files import Change, PendingFiles
from agentmem.installer.plan import InstallJob, JobResult, plan_job
from agentmem.installer.receipt import Receipt, install_dir, load_receipt, save_receipt
from agentmem.installer.targets import refuse_foreign_home

_ATTEMPTS = 8


def apply(host: Host, jobs: Iterable[InstallJob]) -> list[JobResult]:
    """Apply each job. One that fails changes nothing, and does not stop the others."""
    refuse_foreign_home(host)
    results = []
    with locked(install_dir(host) / "lock"):
        for job in jobs:
            try:
                results.append(_apply_job(host, job))
                _remove_unused_folders(host)
            except (AgentmemError, OSError) as error:
                results.append(JobResult(job, error=explain(error)))
    return results


def _apply_job(host: Host, job: InstallJob) -> JobResult:
    # An agent's lock is first taken after planning, to hold it briefly. It is then kept, so an
    # agent that wrote in between cannot do so a second time.
    with ExitStack() as stack:
        held: set[Path] = set()
        for _ in range(_ATTEMPTS):
            receipt = load_receipt(host)
            files = PendingFiles(host, deepcopy(receipt), job.project)
            result = plan_job(job, files)
            locks = {c.config.lock for c in result.changes if c.config and c.config.lock}
            for lock in sorted(locks - held):
                stack.enter_context(agent_lock(host, lock))
            held |= locks
            try:
                with _uninterrupted():
                    _commit(files, result.changes, receipt)
                return result
            except ChangedSincePlanned as changed:
                changed_path = changed.path
    raise Busy(
        f"{host.display(changed_path)} keeps changing",
        "Close the program that writes it, then try again.",
    )


def _commit(files: PendingFiles, changes: Sequence[Change], old: Receipt) -> None:
    host, new = files.host, files.receipt
    written = [change.real for change in changes if change.after is not None]
    new_folders = {folder for path in written for folder in path.parents if not folder.exists()}
    new.folders.update(new_folders)
    for folder in {path.parent for path in files.opened}:
        remove_temp_files(folder)
    for change in changes:
        back_up(host, change)

    # On disk before any write, so that after a crash `clean` still knows what to undo.
    save_receipt(host, old.union(new))
    try:
        write_all(changes)
    except BaseException:
        _remove_empty(new_folders)
        with suppress(OSError):
            save_receipt(host, old)
        raise
    with suppress(OSError):  # the files are written, and the saved union covers them
        save_receipt(host, new)


def _remove_unused_folders(host: Host) -> None:
    """Remove the empty folders that install created.

    Call it after releasing the agent's lock, which may be inside one of them.
    """
    receipt = load_receipt(host)
    in_use = {folder for path in receipt.files for folder in path.parents}
    _remove_empty(receipt.folders - in_use)
    with suppress(OSError):
        save_receipt(host, receipt._replace(folders=receipt.folders & in_use))


def _remove_empty(folders: set[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Defer SIGINT, SIGHUP and SIGTERM until the end of the block."""
    if threading.current_thread() is not threading.main_thread():
        yield  # signals only ever interrupt the main thread
        return
    received: list[int] = []
    previous = {s: signal.signal(s, lambda n, _: received.append(n)) for s in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
