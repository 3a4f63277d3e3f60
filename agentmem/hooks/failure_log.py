"""The log of hook failures. A hook cannot show an error, so `doctor` reports it from here."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.base.dates import DAY
from agentmem.base.files import append_to_log
from agentmem.base.host import Host
from agentmem.base.secrets import explain_safely
from agentmem.base.text import one_line


class Failure(NamedTuple):
    """One line of the log. Its fields are read back by their order."""

    at: float
    agent: str
    event_name: str
    cause: str


def log_path(host: Host) -> Path:
    return host.state_dir / "hook-failures.log"


def record(host: Host, agent: str, event_name: str, error: Exception) -> None:
    """Log a failure, with secrets redacted. Does nothing if the log cannot be written."""
    cause = one_line(explain_safely(error).cause, 300)
    failure = Failure(time.time(), one_line(agent, 40), one_line(event_name, 40), cause)
    with suppress(OSError):
        append_to_log(log_path(host), json.dumps(failure._asdict()))


def recent(host: Host, *, seconds: float = 7 * DAY) -> list[Failure]:
    """Return the failures of the last `seconds`, oldest first."""
    failures = []
    with suppress(OSError):
        for line in log_path(host).read_bytes().splitlines():
            with suppress(ValueError, TypeError, AttributeError):
                if time.time() - (failure := Failure(*json.loads(line).values())).at < seconds:
                    failures.append(failure)
    return failures
