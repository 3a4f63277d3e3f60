"""How CPU time and peak memory grow from 1,000 to 10,000 to 100,000 memories.

    python -m benchmarks.scale

Each step is ten times the store, so a growth of 10 is linear. Exits with 1 past that, with a
fifth allowed for noise.
"""

import json
import sys
from itertools import pairwise

from benchmarks.measure import cost, fill_store, report, throwaway_home
from tests.support.home import AGENTMEM

SIZES = (1000, 10_000, 100_000)
TARGET = 12


def costs(size):
    with throwaway_home() as home:
        title = fill_store(home, size, linked=size // 100, guards=10)[-5].title
        edit = {"tool_name": "Edit", "tool_input": {"file_path": "locks/1.lock"}}
        payload = json.dumps({"cwd": str(home.project), "prompt": title, **edit})
        commands = {
            "guard, with no cache": ["hook", "claude", "pre-tool"],
            "first index": ["list", "--limit", "1"],
            "search": ["search", title],
            "session-start": ["hook", "claude", "session-start"],
            "prompt": ["hook", "claude", "prompt"],
            "add": ["add", "One more"],
            "stats": ["stats"],
            "backup": ["backup", home.root / "backup.json"],
        }
        return {name: cost(home, [AGENTMEM, *words], payload) for name, words in commands.items()}


def main():
    measured = {size: costs(size) for size in SIZES}
    within = []
    for small, large in pairwise(SIZES):
        print(f"\nFrom {small:,} to {large:,} memories")
        for name, after in measured[large].items():
            before = measured[small][name]
            time = f"{before.cpu:.2f} s to {after.cpu:.2f} s"
            size = f"{before.megabytes:.0f} MB to {after.megabytes:.0f} MB"
            within.append(report(f"{name}: CPU", time, after.cpu / before.cpu, TARGET))
            within.append(
                report(f"{name}: memory", size, after.megabytes / before.megabytes, TARGET)
            )
    return all(within)


if __name__ == "__main__":
    sys.exit(not main())
