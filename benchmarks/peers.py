"""The same writes and searches against agentmem and two other MCP memory servers.

    python -m benchmarks.peers --basic-memory PROGRAM --server-memory PROGRAM

docs/benchmarks.md says how to install them. Each server gets a throwaway home, and no network where
`unshare` can take it away. They take turns, so a busy machine slows all alike. Exits with 1 if a
target is missed.
"""

import argparse
import json
import random
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client

from benchmarks.measure import throwaway_home
from benchmarks.recall import docstrings
from tests.support import ranking
from tests.support.home import AGENTMEM
from tests.support.mcp_client import Server

TIMED = 30
TIMES_FASTER = 5
# basic-memory goes on indexing after it has started, and after it has answered.
SETTLE_SECONDS = 20


class Peer(NamedTuple):
    argv: list
    env: dict
    preload: Callable  # (home, notes) -> a command that indexes them, or None
    write: Callable  # (server, title, content)
    search: Callable  # (server, query) -> text


def agentmem():
    def preload(home, notes):
        ranking.fill(
            home, [{"id": title, "title": title, "content": text} for title, text in notes]
        )
        return [AGENTMEM, "list", "--limit", "1"]

    return Peer(
        [AGENTMEM, "mcp"],
        {},
        preload,
        lambda server, title, content: server.call(
            "memory_write", title=title, content=content, force=True
        ),
        lambda server, query: server.text("memory_search", query=query),
    )


def basic_memory(program):
    def preload(home, notes):
        for title, text in notes:
            head = f"---\ntitle: {title}\ntype: note\npermalink: main/notes/{title}\n---\n\n"
            home.write(home.path / "basic-memory" / "notes" / f"{title}.md", head + text)
        return [program, "reindex", "--search"]

    # Words only, as agentmem is here (0.24 dropped that switch); no update check or analytics.
    off = ("SEMANTIC_SEARCH_ENABLED", "AUTO_UPDATE", "LOGFIRE_ENABLED")
    env = {f"BASIC_MEMORY_{name}": "false" for name in off}
    return Peer(
        [program, "mcp"],
        {**env, "BASIC_MEMORY_NO_PROMOS": "1", "FASTMCP_CHECK_FOR_UPDATES": "off"},
        preload,
        lambda server, title, content: server.call(
            "write_note", title=title, content=content, directory="notes"
        ),
        lambda server, query: server.text("search_notes", query=query),
    )


def server_memory(program):
    def entity(title, text):
        return {"name": title, "entityType": "note", "observations": [text]}

    def preload(home, notes):
        lines = (json.dumps({"type": "entity", **entity(*note)}) for note in notes)
        home.write(home.path / "memory.jsonl", "\n".join(lines))

    return Peer(
        [shutil.which("node"), program],
        {"MEMORY_FILE_PATH": "{home}/memory.jsonl"},
        preload,
        lambda server, title, content: server.call(
            "create_entities", entities=[entity(title, content)]
        ),
        lambda server, query: server.text("search_nodes", query=query),
    )


@contextmanager
def running(peer, notes):
    with throwaway_home() as home, open(home.root / "stderr", "w") as log:
        command, *words = map(str, [*without_network(home), *peer.argv])
        env = {**home.env, **{k: v.format(home=home.path) for k, v in peer.env.items()}}
        if indexer := peer.preload(home, notes):
            home.spawn([*without_network(home), *indexer], env=env, timeout=1800).check_returncode()
        process = StdioServerParameters(command=command, args=words, env=env, cwd=home.project)
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client(stdio_client(process, log))) as client,
        ):
            yield Server(portal, client)


def without_network(home):
    unshare = shutil.which("unshare")
    wrapper = [unshare, "--map-root-user", "--net"]
    return wrapper if unshare and home.spawn([*wrapper, "true"]).returncode == 0 else []


def timed(call, *arguments):
    started = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - started, result


def measure(peers, size):
    """By peer: the median seconds of a write and of a search, and the hits."""
    notes = [(f"note{number}x", each["content"]) for number, each in enumerate(docstrings(size))]
    results = {name: ([], [], []) for name in peers}
    with ExitStack() as stack:
        servers = {n: stack.enter_context(running(p, notes[TIMED:])) for n, p in peers.items()}
        time.sleep(SETTLE_SECONDS)
        for title, content in notes[:TIMED]:
            for name, peer in peers.items():
                results[name][0].append(timed(peer.write, servers[name], title, content)[0])
        time.sleep(SETTLE_SECONDS)
        for title, content in random.Random(0).sample(notes, TIMED):
            # One word, since server-memory can only look for a substring.
            word = max(filter(str.isalpha, content.split()), key=len, default=title)
            for name, peer in peers.items():
                seconds, found = timed(peer.search, servers[name], word)
                results[name][1].append(seconds)
                results[name][2].append(title in found)
    return {
        name: (median(writes), median(searches), sum(hits))
        for name, (writes, searches, hits) in results.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--basic-memory", type=Path, required=True, metavar="PROGRAM")
    parser.add_argument("--server-memory", type=Path, required=True, metavar="PROGRAM")
    parser.add_argument("--size", type=int, default=1000)
    args = parser.parse_args()
    peers = {
        "basic-memory": basic_memory(args.basic_memory.absolute()),
        "server-memory": server_memory(args.server_memory.absolute()),
        "agentmem": agentmem(),
    }
    results = measure(peers, max(args.size, TIMED))
    print(f"{'median':<16}{'write':>12}{'search':>12}   source found")
    for name, (write, search, hits) in results.items():
        print(f"{name:<16}{write * 1000:>9.1f} ms{search * 1000:>9.1f} ms   {hits} of {TIMED}")
    write, search = (results["basic-memory"][i] / results["agentmem"][i] for i in (0, 1))
    print(f"Faster than basic-memory: {write:.1f}x to write, {search:.1f}x to search", end=" ")
    print(f"(at least {TIMES_FASTER}x)")
    return 0 if min(write, search) >= TIMES_FASTER else 1


if __name__ == "__main__":
    sys.exit(main())
