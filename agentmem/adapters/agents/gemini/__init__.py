"""Support for Gemini CLI."""

from pathlib import Path

from agentmem.adapters.places import Target
from agentmem.base.host import Host


def home(host: Host) -> Path:
    """Return the folder of Gemini CLI's user-level configuration."""
    return (host.path_from("GEMINI_CLI_HOME") or host.home) / ".gemini"


def config_folder(target: Target) -> Path:
    """Return the folder of its configuration at the target's scope."""
    return target.folder(home(target.host), ".gemini")
