"""Support for OpenCode."""

from pathlib import Path

from agentmem.base.host import Host


def home(host: Host) -> Path:
    """Return the folder of OpenCode's user-level configuration."""
    return host.path_from("OPENCODE_CONFIG_DIR") or host.xdg_config / "opencode"


def database_path(host: Host) -> Path:
    """Return the file that holds all of OpenCode's sessions."""
    data = host.path_from("XDG_DATA_HOME") or host.home / ".local" / "share"
    return data / "opencode" / (host.env.get("OPENCODE_DB") or "opencode.db")
