"""The files that a tool call reads and writes."""

import os
from pathlib import Path

from agentmem.adapters.events import Event
from agentmem.base.host import Host
from agentmem.hooks.paths import ToolEffects, absolute


def effects_of(host: Host, event: Event) -> ToolEffects:
    """Collect the paths that the event names, and those that its shell command touches."""
    workdir = absolute(host, event.workdir, str(host.cwd))
    found = ToolEffects(
        [absolute(host, path, workdir) for path in event.reads],
        [absolute(host, path, workdir) for path in event.writes],
        agentmem=[],
        edits=[edit._replace(path=absolute(host, edit.path, workdir)) for edit in event.edits],
        calls=[],
        proven=[],
    )
    if event.command:
        from agentmem.hooks.shell.interpreter import ShellInterpreter

        found.proven.extend(ShellInterpreter(host, workdir, found).run(event.command))
    return found


def project_names(root: Path, paths: list[str]) -> list[str]:
    """Return the paths that lie in the project, both as given and with symlinks resolved."""
    variants = (Path(s) for p in paths for s in (os.path.normpath(p), os.path.realpath(p)))
    return sorted({path.relative_to(root).as_posix() for path in variants if root in path.parents})
