"""Support for Codex CLI."""

from pathlib import Path

from agentmem.base.host import Host


def home(host: Host) -> Path:
    """Return the folder of Codex CLI's user-level configuration."""
    return host.path_from("CODEX_HOME") or host.home / ".codex"
