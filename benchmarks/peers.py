"""The same writes and searches against agentmem and two other MCP memory servers.

    python -m benchmarks.peers [--basic-memory PROGRAM] --server-memory PROGRAM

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
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client

from benchmarks.measure import report, throwaway_home
from benchmarks.recall import docstrings
from tests.support import ranking
from tests.support.home import AGENTMEM
from tests.support.mcp_client import Server

TIMED = 30
TIMES_FASTER = 5
WRITE_TARGET = 2
STEPS = ("write", "search", "after a write")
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


def long_word(title, content):
    """Pick one word to search for, since server-memory can only look for a substring."""
    return max(filter(str.isalpha, content.split()), key=len, default=title)


def measure(peers, size):
    """By peer, and then by step: the seconds of each call, and whether each search found."""
    notes = [(f"note{number}x", each["content"]) for number, each in enumerate(docstrings(size))]
    results = {name: defaultdict(list) for name in peers}
    settle = SETTLE_SECONDS if "basic-memory" in peers else 1
    with ExitStack() as stack:
        servers = {n: stack.enter_context(running(p, notes[TIMED:])) for n, p in peers.items()}
        time.sleep(settle)
        for note in notes[:TIMED]:
            for name, peer in peers.items():
                results[name]["write"].append(timed(peer.write, servers[name], *note)[0])
        time.sleep(settle)
        searched = random.Random(0).sample(notes, TIMED)
        for title, content in searched:
            for name, peer in peers.items():
                seconds, reply = timed(peer.search, servers[name], long_word(title, content))
                results[name]["search"].append(seconds)
                results[name]["found"].append(title in reply)
        for title, content in searched:
            for name, peer in peers.items():
                peer.write(servers[name], f"{title}2", content)
                seconds, _ = timed(peer.search, servers[name], long_word(title, content))
                results[name]["after a write"].append(seconds)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--basic-memory", type=Path, metavar="PROGRAM")
    parser.add_argument("--server-memory", type=Path, required=True, metavar="PROGRAM")
    parser.add_argument("--size", type=int, default=1000)
    args = parser.parse_args()
    peers = {
        **(
            {"basic-memory": basic_memory(args.basic_memory.absolute())}
            if args.basic_memory
            else {}
        ),
        "server-memory": server_memory(args.server_memory.absolute()),
        "agentmem": agentmem(),
    }
    results = measure(peers, max(args.size, TIMED))
    print(f"{'median':<16}" + "".join(f"{step:>16}" for step in STEPS) + "   source found")
    for name, result in results.items():
        times = "".join(f"{median(result[step]) * 1000:>13.1f} ms" for step in STEPS)
        print(f"{name:<16}{times}   {sum(result['found'])} of {TIMED}")
    ours, theirs = (median(results[name]["write"]) for name in ("agentmem", "server-memory"))
    figure = f"{ours * 1000:.0f} ms / {theirs * 1000:.0f} ms"
    within = [report("write / server-memory", figure, ours / theirs, WRITE_TARGET)]
    if args.basic_memory:
        within.append(beats_basic_memory(results["agentmem"], results["basic-memory"]))
    return 0 if all(within) else 1


def beats_basic_memory(ours, theirs):
    faster = {step: median(theirs[step]) / median(ours[step]) for step in STEPS}
    print(f"{'times as fast':<16}" + "".join(f"{faster[step]:>15.1f}x" for step in STEPS))
    print(f"The target is {TIMES_FASTER}x basic-memory, to write and to search.")
    return min(faster["write"], faster["search"]) >= TIMES_FASTER


if __name__ == "__main__":
    sys.exit(main())
