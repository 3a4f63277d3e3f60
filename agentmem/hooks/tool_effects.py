"""The files that a tool call reads and writes."""

from agentmem.adapters.events import Event
from agentmem.base.host import Host
from agentmem.hooks.paths import Touched, absolute


def touched(host: Host, event: Event) -> Touched:
    workdir = absolute(host, event.workdir, str(host.cwd))
    found = Touched(
        [absolute(host, path, workdir) for path in event.reads],
        [absolute(host, path, workdir) for path in event.writes],
        [],
    )
    if event.command:
        from agentmem.hooks.shell.interpreter import Shell

        Shell(host, workdir, found).run(event.command)
    return found
