"""The function behind `agentmem.doctor(...)` and the `doctor` command."""

from collections.abc import Sequence
from os import PathLike

from agentmem.adapters.places import InstallScope
from agentmem.base.errors import UsageError
from agentmem.base.host import Host, host_for
from agentmem.doctor.findings import DoctorReport
from agentmem.doctor.run import repair, run_checks
from agentmem.doctor.self_test import run_self_test


def doctor(
    agents: Sequence[str] | None = None,
    *,
    fix: bool = False,
    fixtures: bool = False,
    live: bool = False,
    scope: InstallScope | None = None,
    project: str | PathLike[str] | None = None,
    host: Host | None = None,
) -> DoctorReport:
    """Check the named agents, or every wired one, at `scope` or at both scopes.

    `fix` repairs what agentmem wrote. `fixtures` leaves the person's files alone, and installs,
    checks and cleans in a temporary home folder. `live` also starts each agent, and so the
    person's other hooks and servers, against a scripted model.
    """
    host = host_for(project, host)
    names = [agents] if isinstance(agents, str) else agents or ()
    if not fixtures:
        report = (repair if fix else run_checks)(host, names, scope=scope)
        if not live:
            return report
        from agentmem.doctor.live.check import with_live_checks  # only this needs an HTTP server

        return with_live_checks(host, report)
    if live:
        raise UsageError("--fixtures has no agent for --live to start", "Use one or the other.")
    if fix:
        raise UsageError("--fixtures has nothing for --fix to repair", "Use one or the other.")
    if scope not in (None, "user"):
        raise UsageError("the fixtures are installed at user scope only", "Leave the scope out.")
    return run_self_test(host, names)
