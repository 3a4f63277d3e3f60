"""`status` and `share` with 300 and 3,000 skills in six agents, beside `status` with none.

    python -m benchmarks.sharing [PROGRAM]

PROGRAM is another agentmem, such as the last release, whose `status` is then the baseline. It
measures CPU time. Exits with 1 if a target is missed.
"""

import random
import shutil
import sys
from statistics import median

from benchmarks.measure import SYLLABLES, cost, report, throwaway_home
from tests.support.home import AGENTMEM
from tests.support.setups import MANUAL, SIX, add_agents
from tests.support.wiring import install

RUNS = 7
SKILLS = 300
TARGET = 2
COPY = shutil.which("cp")


def fill(home, number):
    """Skills of 4 KB with a description of 300 characters. Some have a script, or are manual."""
    draw = random.Random(number)

    def words(most):
        return " ".join("".join(draw.choices(SYLLABLES, k=3)) for _ in range(most // 7))

    for at in range(number):
        folder = home.path / f".claude/skills/skill-{at}"
        description = f">\n  {words(300)}" if at % 5 == 0 else words(300)
        header = f"name: skill-{at}\ndescription: {description}\n{'' if at % 30 else MANUAL}"
        body = "\n".join(words(80) for _ in range(50))
        home.write(folder / "SKILL.md", f"---\n{header}---\n\n{body}\n")
        if at % 3 == 0:
            home.write(folder / "scripts/run.sh", f"#!/bin/sh\necho {words(1000)}\n")


def measure(number, runs, baseline):
    """Return the median cost of each step, in seconds."""
    with throwaway_home() as home, throwaway_home() as empty:
        for each in (home, empty):
            add_agents(each, *SIX)
            install(each.host, *SIX)
        fill(home, number)
        steps = {
            "status": [AGENTMEM, "status"],
            "copy": [COPY, "-R", home.path / ".claude/skills", home.root / "copy"],
            "share": [AGENTMEM, "share", "--yes"],
            "status, shared": [AGENTMEM, "status"],
            "share, again": [AGENTMEM, "share", "--yes"],
            "undo": [AGENTMEM, "undo", "--yes"],
        }
        times = {name: [] for name in ("baseline", *steps)}
        for _ in range(runs):
            times["baseline"].append(cost(empty, [baseline, "status"]).cpu)
            for name, argv in steps.items():
                times[name].append(cost(home, argv).cpu)
            shutil.rmtree(home.root / "copy")
        return {name: median(each) for name, each in times.items()}


def main(baseline=AGENTMEM):
    small, large = measure(SKILLS, RUNS, baseline), measure(10 * SKILLS, 3, baseline)
    base, copying, met = small.pop("baseline"), small.pop("copy"), []
    for name, seconds in small.items():
        own = seconds - copying if name in ("share", "undo") else seconds
        figure = f"{own * 1000:.0f} ms / {base * 1000:.0f} ms"
        met.append(report(f"{name}, {SKILLS} skills", figure, own / base, TARGET))
    for name, seconds in small.items():
        figure = f"{large[name] * 1000:.0f} ms / {seconds * 1000:.0f} ms"
        met.append(report(f"{name}, ten times as many", figure, large[name] / seconds, 10))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
