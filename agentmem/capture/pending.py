"""Sessions waiting to be captured, and the locations of capture's state files."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from agentmem.base.host import Host
from agentmem.state.paths import capture_dir


class CaptureJob(NamedTuple):
    """A session to capture: its agent, id, working folder and transcript path."""

    agent: str
    session: str
    folder: str
    transcript: str

    @property
    def key(self) -> str:
        """A safe file name for the session, whatever characters its id contains."""
        name = f"{self.agent}-{(self.session or self.transcript)[-100:]}"
        return "".join(char if char.isascii() and char.isalnum() else "-" for char in name)

    def file(self, host: Host, suffix: str) -> Path:
        """Return the path of the session's state file with this suffix."""
        return sessions_dir(host) / f"{self.key}.{suffix}"

    def pending_file(self, host: Host) -> Path:
        """Return the file that exists while the session has a turn with no capture started."""
        return _waiting_dir(host) / self.key


def sessions_dir(host: Host) -> Path:
    return capture_dir(host) / "sessions"


def waiting_jobs(host: Host) -> list[CaptureJob]:
    """List the sessions that have a pending file."""
    folder = _waiting_dir(host)
    jobs = []
    for name in os.listdir(folder) if folder.is_dir() else ():
        try:
            jobs.append(CaptureJob(*map(str, json.loads((folder / name).read_bytes()))))
        except (OSError, ValueError, TypeError):  # just removed by another process, or half written
            continue
    return jobs


def _waiting_dir(host: Host) -> Path:
    return capture_dir(host) / "waiting"
