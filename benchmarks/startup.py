"""From starting the server to its answer to `tools/list`, beside an empty server on the same SDK.

    python -m benchmarks.startup

The client has no hooks, which is the slower case: `initialize` returns the index of a store of
1,000 memories. Exits with 1 if the target is missed.
"""

import json
import subprocess
import sys
import time
from statistics import median

from benchmarks.measure import fill_store, report, throwaway_home
from tests.support.home import AGENTMEM

RUNS = 15
TARGET = 1.2
EMPTY_SERVER = """
import anyio, mcp_types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

async def list_tools(context, params):
    return mcp_types.ListToolsResult(tools=[])

async def main():
    server = Server("empty", on_list_tools=list_tools)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""
CLIENT = {"name": "claude-code", "version": "1"}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}
MESSAGES = (
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
)


def seconds_to_tools(home, argv):
    started = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, env=home.env, cwd=home.project, **pipes) as server:
        for message in MESSAGES:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                result = json.loads(server.stdout.readline())["result"]
        assert "tools" in result
        return time.perf_counter() - started


def main():
    with throwaway_home() as home:
        fill_store(home, 1000)
        home.json("list", "--limit", "1")
        servers = ([AGENTMEM, "mcp"], [sys.executable, "-c", EMPTY_SERVER])
        runs = [[seconds_to_tools(home, argv) for argv in servers] for _ in range(RUNS)]
    ours, empty = map(median, zip(*runs, strict=True))
    figure = f"{ours * 1000:.0f} ms / {empty * 1000:.0f} ms"
    return report("server start to tools/list", figure, ours / empty, TARGET)


if __name__ == "__main__":
    sys.exit(not main())
