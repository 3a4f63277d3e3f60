"""Keep root from leaving its files in another user's home folder."""

import os
import sys

from agentmem.base.errors import Refused
from agentmem.base.host import Host


def refuse_foreign_home(host: Host) -> None:
    """Raise if this is root with another user's HOME, as after `sudo` on macOS or `sudo -E`."""
    if sys.platform == "win32" or os.geteuid() != 0 or not host.home.exists():
        return
    # A CI container is often root with a mounted home folder, which nobody else will use.
    if host.home.stat().st_uid != 0 and ("SUDO_USER" in host.env or not host.env.get("CI")):
        raise Refused(
            f"agentmem is running as root, but {host.home} is another user's home folder. "
            "Its files would then belong to root, and that user's agents could not change them",
            "Run it again as that user, without sudo. It needs no privileges.",
            code="root",
        )
