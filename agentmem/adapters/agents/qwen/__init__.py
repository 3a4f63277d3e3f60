"""Support for Qwen Code."""

from pathlib import Path

from agentmem.adapters.places import Target
from agentmem.base.host import Host


def home(host: Host) -> Path:
    """Return the folder of Qwen Code's user-level configuration."""
    return host.path_from("QWEN_HOME") or host.home / ".qwen"


def config_folder(target: Target) -> Path:
    """Return the folder of its configuration at the target's scope."""
    return target.folder(home(target.host), ".qwen")
