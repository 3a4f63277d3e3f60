"""Where the state is that `retention.py` expires or forgets."""

from pathlib import Path

from agentmem.base.host import Host


def sessions_database(host: Host) -> Path:
    return host.state_dir / "sessions.db"


def snapshots_dir(host: Host) -> Path:
    return host.state_dir / "snapshots"


def capture_dir(host: Host) -> Path:
    return host.state_dir / "capture"


def reports_dir(host: Host) -> Path:
    return host.state_dir / "reports"


# In the folder of a project's local memories.
CAPTURE_LOG = "capture.log"
