"""The long runs of the fault tests: 200 kills at random points, and 8 writers of 200 memories.

    python -m benchmarks.faults

Fails with an assertion if anything is lost or seen in part.
"""

import math
import random
import time

from benchmarks.measure import throwaway_home
from tests.support.crashes import OPERATIONS, Trial
from tests.support.load import contend

KILLS = 200


def kill_at_random():
    draw, each = random.Random(0), math.ceil(KILLS / len(OPERATIONS))
    for operation in OPERATIONS:
        with throwaway_home() as home:
            trial, last_step, kills = Trial(home, operation), 64, 0
            while kills < each:
                step = draw.randint(1, last_step)
                if trial.kill_at(step):
                    trial.check()
                    kills += 1
                else:
                    last_step = step - 1
        print(f"{operation}: {kills} kills, each left the old state or the new", flush=True)


def write_at_once():
    with throwaway_home() as home:
        started = time.perf_counter()
        reads = contend(home, processes=8, writes=200)
        seconds = time.perf_counter() - started
    print(
        f"8 writers: 1,600 adds and 1,600 updates in {seconds:.0f} s, none lost; {reads} hook reads"
    )


if __name__ == "__main__":
    kill_at_random()
    write_at_once()
