"""A session that waits to be captured, and the files that this machine keeps about it."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from agentmem.base.host import Host


class CaptureJob(NamedTuple):
    agent: str
    session: str
    folder: str
    transcript: str

    @property
    def key(self) -> str:
        """A file name for the session, whatever its agent put in the id."""
        name = f"{self.agent}-{(self.session or self.transcript)[-100:]}"
        return "".join(char if char.isascii() and char.isalnum() else "-" for char in name)

    def file(self, host: Host, suffix: str) -> Path:
        return sessions_dir(host) / f"{self.key}.{suffix}"

    def ticket(self, host: Host) -> Path:
        """Exists while the session has a turn for which no capture was started."""
        return _waiting_dir(host) / self.key


def capture_dir(host: Host) -> Path:
    return host.state_dir / "capture"


def sessions_dir(host: Host) -> Path:
    return capture_dir(host) / "sessions"


def waiting_jobs(host: Host) -> list[CaptureJob]:
    folder = _waiting_dir(host)
    jobs = []
    for name in os.listdir(folder) if folder.is_dir() else ():
        try:
            jobs.append(CaptureJob(*map(str, json.loads((folder / name).read_bytes()))))
        except (OSError, ValueError, TypeError):  # just taken, or half written
            continue
    return jobs


def _waiting_dir(host: Host) -> Path:
    return capture_dir(host) / "waiting"
