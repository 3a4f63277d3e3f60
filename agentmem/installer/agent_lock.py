"""The lock that an agent takes on its own config file: a folder, made with mkdir."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentmem.base.host import Host
from agentmem.base.locks import Busy

# As in the agents: a holder keeps updating the folder's time, so an older lock was left by a crash.
STALE_SECONDS = 10.0
WAIT_SECONDS = 15.0


@contextmanager
def agent_lock(host: Host, folder: Path) -> Iterator[None]:
    if not folder.parent.is_dir():  # the agent has never run
        yield
        return
    deadline = time.monotonic() + WAIT_SECONDS
    while not _acquire(folder):
        if time.monotonic() > deadline:
            raise Busy(
                f"the agent has held {host.display(folder)} for more than {WAIT_SECONDS:g} s",
                "Close the agent, then try again.",
            )
        time.sleep(0.02)
    try:
        yield
    finally:
        with suppress(OSError):
            folder.rmdir()


def _acquire(folder: Path) -> bool:
    try:
        folder.mkdir()
    except FileExistsError:
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > STALE_SECONDS:
                folder.rmdir()
        return False
    return True
