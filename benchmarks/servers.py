"""`servers list` and a static `servers check`, beside `status`, with 50 servers in every agent.

    python -m benchmarks.servers

It measures CPU time, before and after agentmem is installed: `status` parses only the files that
mention agentmem. Exits with 1 if a target is missed.
"""

import sys
from statistics import median

from agentmem.adapters import registry
from agentmem.adapters.servers.definition import ServerDefinition
from agentmem.installer.servers.write_entry import write_server
from agentmem.installer.targets import target_at
from benchmarks.measure import cost, report, throwaway_home
from tests.support.home import AGENTMEM
from tests.support.servers import write_servers
from tests.support.wiring import install

RUNS = 7
SERVERS = 50
TARGET = 2
COMMANDS = ("status", "servers list", "servers list --json", "servers check")


def fill(home):
    target = target_at(home.host, "user")
    for agent in registry.NAMES:
        entries = {}
        for name in (f"server-{number}" for number in range(SERVERS)):
            words = ("git", "-y", f"@example/{name}")
            env = {"API_KEY": (f"key-of-{name}",), "LOG_LEVEL": ("info",)}
            server = ServerDefinition(command=tuple((word,) for word in words), env=env)
            entries[name] = write_server(
                registry.get(agent).servers.dialect, agent, name, server, target
            ).entry
        write_servers(home, agent, entries)


def compare(home, state):
    runs = [[cost(home, [AGENTMEM, *c.split()]).cpu for c in COMMANDS] for _ in range(RUNS)]
    status, *others = map(median, zip(*runs, strict=True))
    return [
        report(
            f"{name}, {state}", f"{s * 1000:.0f} ms / {status * 1000:.0f} ms", s / status, TARGET
        )
        for name, s in zip(COMMANDS[1:], others, strict=True)
    ]


def main():
    with throwaway_home() as home:
        fill(home)
        met = compare(home, "not installed")
        install(home.host, *registry.NAMES)
        return all(met + compare(home, "installed"))


if __name__ == "__main__":
    sys.exit(not main())
