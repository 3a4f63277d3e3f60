"""The prompt hook's wall time with the model on and a server running. Linux only.

    python -m benchmarks.served_hook [--runs 31] [--size 1000]

Every run is a new session that gets context, and its reply is checked. The ratio is the median
over pairs of runs with `python -I -c pass`. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import time
from operator import truediv
from pathlib import Path
from statistics import median

from agentmem.store.index import passages
from agentmem.store.search import embedding_model, vector_cache
from benchmarks.hooks import cases
from benchmarks.measure import cost, fill_store, report, throwaway_home
from tests.support import ranking
from tests.support.home import AGENTMEM
from tests.support.mcp_client import connect

TARGETS = {1000: 3, 10_000: 5}
MEGABYTES_TARGET = 250
# The server loads the model on the first, and begins to watch the folders on the second.
UNTIMED = 3


def timed(home, argv, stdin=""):
    # Without a timeout, for which subprocess would poll.
    options = {"cwd": home.project, "env": home.env, "encoding": "utf-8", "check": True}
    started = time.perf_counter()
    done = subprocess.run(argv, input=stdin, stdout=subprocess.PIPE, **options)
    return time.perf_counter() - started, done.stdout


def give_random_vectors(home, model, memories):
    """Embedding them would take minutes, and any vector takes as long to compare."""
    loaded, draw = embedding_model.load(home.host, model), random.Random(0)
    vectors = {
        passages.key(memory): draw.randbytes(loaded.width * len(passages.split(memory)))
        for memory in memories
    }
    vector_cache.write(vector_cache.path_for(home.host, loaded.fingerprint), vectors)


def peak_megabytes(home):
    """Of the server, whose process id ends the name of its socket."""
    (socket,) = (home.host.state_dir / "sockets").iterdir()
    status = Path("/proc", socket.name.rpartition("-")[2], "status").read_text("utf-8")
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def measure(size, model, runs):
    with throwaway_home() as home:
        memories = fill_store(home, size, linked=size // 10, guards=size // 100)
        _, payload, expected = cases(memories)["prompt"]
        give_random_vectors(home, model, [memory for memory in memories if memory.id != expected])
        cost(home, [AGENTMEM, "semantic", "on", "--model", model])
        assert "similarity" in home.json("recall", payload["prompt"])["memories"][0]["why"]
        ours, bare = [], []
        with connect(home) as server:
            for run in range(UNTIMED + runs):
                sent = json.dumps({"session_id": str(run), "cwd": str(home.project), **payload})
                seconds, reply = timed(home, [AGENTMEM, "hook", "claude", "prompt"], sent)
                assert expected in reply, reply
                ours.append(seconds)
                bare.append(timed(home, [sys.executable, "-I", "-c", "pass"])[0])
            server.call("memory_write", content="A write, after which the vectors are read again.")
            server.call("memory_search", query=payload["prompt"])
            peak = peak_megabytes(home)
    print(f"\n{size:,} memories (the first prompt took {ours[0] * 1000:.0f} ms)")
    ours, bare = ours[UNTIMED:], bare[UNTIMED:]
    figure = f"{median(ours) * 1000:.0f} ms / {median(bare) * 1000:.1f} ms"
    within = [
        report("prompt hook, wall time", figure, median(map(truediv, ours, bare)), TARGETS[size]),
        report(f"server / {MEGABYTES_TARGET} MB", f"{peak:.0f} MB", peak / MEGABYTES_TARGET, 1),
    ]
    return all(within)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=31)
    parser.add_argument("--size", type=int, choices=TARGETS, help="default: both")
    args = parser.parse_args()
    model = str(ranking.downloaded_model(os.environ))
    within = [measure(size, model, args.runs) for size in ([args.size] if args.size else TARGETS)]
    return 0 if all(within) else 1


if __name__ == "__main__":
    sys.exit(main())
