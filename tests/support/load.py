"""Many writers at once, with hooks reading, for the tests and for the longer benchmark."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.support.cli import Cli
from tests.support.mcp_client import connect

PADDING = "padding " * 100
# The CLI's own entry point in a loop: starting Python for each write would leave no contention.
CLI_WRITER = """
import sys
from agentmem.cli.main import run_cli

name, writes, padding = sys.argv[1:]
for n in range(int(writes)):
    assert run_cli(["add", f"Title {n}", f"{name}-{n} {padding}end", "--force"]) == 0
    assert run_cli(["edit", "shared", "--meta", f"{name}-{n}=set"]) == 0
"""


def write_by_cli(home, name, writes):
    done = home.spawn([sys.executable, "-c", CLI_WRITER, name, writes, PADDING], timeout=3000)
    assert done.returncode == 0, done.stderr


def write_by_mcp(home, name, writes):
    with connect(home) as server:
        for n in range(writes):
            content = f"{name}-{n} {PADDING}end"
            server.call("memory_write", title=f"Title {n}", content=content, force=True)
            server.call("memory_update", id="shared", metadata={f"{name}-{n}": "set"})


def read_by_hook(home, session):
    payload = json.dumps({"session_id": session, "cwd": str(home.project), "source": "startup"})
    reply = json.loads(home.run("hook", "claude", "session-start", stdin=payload).stdout)
    assert "Shared by all." in reply["hookSpecificOutput"]["additionalContext"]
    assert "systemMessage" not in reply  # which would report a file that could not be read
    for path in home.host.store_dir.glob("*/*-title-*.md"):
        assert path.read_text().endswith("end\n")


def contend(home, processes, writes):
    """Checks that nothing was lost or seen in part. Returns how often the hooks read."""
    cli = Cli(home)
    cli("add", "Shared", "Shared by all.", "--pin")
    names, reads = [f"writer{n}" for n in range(processes)], 0
    with ThreadPoolExecutor(processes) as pool:
        kinds = (write_by_cli, write_by_mcp)
        writers = [pool.submit(kinds[n % 2], home, name, writes) for n, name in enumerate(names)]
        while not all(writer.done() for writer in writers):
            reads += 1
            read_by_hook(home, str(reads))
        for writer in writers:
            writer.result()

    acknowledged = sorted(f"{name}-{n}" for name in names for n in range(writes))
    saved = [memory["content"].split()[0] for memory in cli("list")["memories"]]
    assert sorted(saved) == ["Shared", *acknowledged]
    assert sorted(cli("show", "shared")["metadata"]) == acknowledged
    return reads
