"""Locks between processes. The OS releases them when a process dies, so none goes stale."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentmem.base.errors import AgentmemError
from agentmem.base.files import make_private_dir


class Busy(AgentmemError):
    """Another process held a lock for too long."""

    code = "busy"


@contextmanager
def locked(path: Path, *, wait: float = 20.0) -> Iterator[None]:
    """Hold the lock at `path`, or raise Busy after `wait` seconds. Not re-entrant."""
    import filelock  # slow to import, and readers seldom need it  # noqa: PLC0415

    make_private_dir(path.parent)
    lock = filelock.FileLock(path)
    try:
        lock.acquire(timeout=wait, poll_interval=0.005)
    except filelock.Timeout:
        raise Busy(
            f"another agentmem process has held {path} for more than {wait:g} s",
            "Nothing was changed. Wait for it to finish, or stop it, then try again.",
        ) from None
    try:
        yield
    finally:
        lock.release()
