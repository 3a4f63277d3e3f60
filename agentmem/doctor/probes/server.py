"""Starts each wired server and searches it for the marker."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from threading import Lock
from typing import Any

from agentmem.adapters.command_lines import expand_home, server_argv
from agentmem.doctor.checks.config import is_gone
from agentmem.doctor.findings import Finding
from agentmem.doctor.probes.scratch import Scratch
from agentmem.doctor.wirings import command_for, finding_on, needs_install
from agentmem.installer.kinds.servers import OwnServerEntry
from agentmem.installer.wiring import Wiring


class ServerProbe:
    """Checks wired servers. Most agents have the same one, so each distinct one starts once."""

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self._problems: dict[str, str] = {}
        self._locks: defaultdict[str, Lock] = defaultdict(Lock)

    def check(self, wiring: Wiring) -> Iterator[Finding]:
        for entry, found in wiring.servers():
            argv = server_argv(found)
            if argv[0].partition("/")[0] in wiring.agent.servers.home_variables:
                argv[0] = expand_home(argv[0], str(wiring.target.host.home))
            if wiring.target.scope == "project" and not _matches_install(entry, found):
                where = wiring.target.host.display(entry.path)
                detail = f"not started, because install would not write it so: {where}"
                install = command_for(wiring, "install")
                fix = f"Read the entry. To reset it, delete it and run {install}."
                yield finding_on(wiring, "server", "warn", detail, fix)
            elif is_gone(wiring.target.host, argv[0]):
                detail = "the server was not run, for want of the program"
                yield finding_on(
                    wiring, "server", "warn", detail, f"Run {command_for(wiring, 'install')}."
                )
            elif problem := self._problem(argv, self._environment(entry, argv[0], found)):
                finding = needs_install(wiring, "server", "fail", f"the server {problem}")
                yield finding._replace(fix=finding.fix + " If it still fails, reinstall agentmem.")
            else:
                yield finding_on(wiring, "server", "ok", "the server answered")

    def _environment(
        self, entry: OwnServerEntry, program: str, found: Mapping[str, Any]
    ) -> dict[str, str]:
        env = entry.variables(found, self.scratch.environment(program))
        env.pop("AGENTMEM_PROJECT_ROOT", None)
        return env | self.scratch.folders  # whatever the entry says, never the person's store

    def _problem(self, argv: list[str], env: dict[str, str]) -> str:
        from agentmem.doctor.probes.mcp_client import problem_with  # the SDK takes most of a second

        # Windows would look for a bare name on our own PATH, not on the one in `env`.
        argv = [self.scratch.host._replace(env=env).which(argv[0]) or argv[0], *argv[1:]]
        key = repr((argv, sorted(env.items())))
        with self._locks[key]:
            if key not in self._problems:
                self._problems[key] = problem_with(argv, env, self.scratch.project)
            return self._problems[key]


def _matches_install(entry: OwnServerEntry, found: Mapping[str, Any]) -> bool:
    """Whether the command and variables are those that install writes.

    Only then is a project's entry run, since it may come from a cloned repository.
    """
    same_command = server_argv(found) == server_argv(entry.value)
    return same_command and entry.variables(found, {}) == entry.variables(entry.value, {})
