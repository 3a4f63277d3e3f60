"""The scopes at which agents are wired, for this machine and this project."""

import os
import sys
from typing import get_args

from agentmem.adapters.places import InstallScope, Target
from agentmem.base.errors import Refused, UsageError
from agentmem.base.host import Host
from agentmem.installer.executable import lasting_executable
from agentmem.installer.pending_files import real_path
from agentmem.project.identity import find_project


def targets(host: Host) -> list[Target]:
    """Return the user scope, and then the project's if there is a project."""
    project = find_project(host)
    user = Target(host, "user", project.root)
    return [user, user.at("project")] if project.recognised and user.root != host.home else [user]


def target_at(host: Host, scope: InstallScope) -> Target:
    """Return the target for cleaning or reading a scope. Project scope needs a project."""
    if scope not in get_args(InstallScope):
        raise UsageError(f"{scope!r} is not a scope to wire", "Use `user` or `project`.")
    root = find_project(host).root
    if scope == "project" and (root.parent == root or root == real_path(host.home)):
        raise Refused(
            f"{host.display(root)} is not a project",
            "Run this in the project's folder, or name it with --project.",
        )
    return Target(host, scope, root)


def install_target(host: Host, scope: InstallScope) -> Target:
    """Return the target for installing at a scope, with the command that the agents will run."""
    refuse_foreign_home(host)
    target = target_at(host, scope)
    return target._replace(executable=lasting_executable(host)) if scope == "user" else target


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
