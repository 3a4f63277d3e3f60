"""What the hooks give on real projects, each scored by a gate that was fitted on the others.

    python -m benchmarks.recall_projects FOLDER [--model] [--shipped]

FOLDER has a folder for each project. docs/recall.md describes the files and the figures.
Exits with 1 when a floor is missed.
"""

import argparse
import os
import re
import sys
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from agentmem.store.search import fitted
from benchmarks import fit_gate, project_sets
from benchmarks.project_sets import Figures
from benchmarks.recall import print_row
from tests.support import ranking
from tests.support.cli import Cli

# The least gated, the least precision and the most noise: by words, and with the model.
FLOORS = {
    "plain": (Figures(18, 30, 12), Figures(22, 32, 12)),
    "cued": (Figures(29, 35, 12), Figures(34, 36, 12)),
    "task": (Figures(32, 29, 16), Figures(36, 30, 16)),
}
MOST_TOKENS = 200


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", action="store_true", help="recall by meaning too")
    parser.add_argument("--shipped", action="store_true", help="use the weights that are shipped")
    args = parser.parse_args()
    projects = project_sets.read_sets(args.folder)
    if len(projects) < (1 if args.shipped else 2):
        parser.error(f"too few folders in {args.folder} have memories.jsonl and queries.jsonl")
    model = ranking.downloaded_model(os.environ) if args.model else None
    if args.shipped:
        gates = [fitted.models()] * len(projects)
    else:
        examples = [
            fit_gate.extract(each, ranking.downloaded_model(os.environ)) for each in projects
        ]
        gates = [fit_gate.fit([e for e in examples if e is not own]) for own in examples]
    return report(projects, gates, model)


def report(projects, gates, model):
    replies = {condition: [] for condition in FLOORS}
    for project, gate in zip(projects, gates, strict=True):
        with patch.object(fitted, "models", gate.copy):
            for condition, query, text in through_the_hooks(project, model):
                replies[condition].append((query, text))
    print_row("", ("gated", "precise", "noise", "tokens"))
    met = []
    for condition, pairs in replies.items():
        found = project_sets.figures([(query, shown_in_full(text)) for query, text in pairs])
        tokens, floor = mean(len(text) / 4 for _, text in pairs), FLOORS[condition][bool(model)]
        print_row(condition, (*found, tokens))
        print_row("  floor", floor)
        met += [found.gated >= floor.gated, found.precision >= floor.precision]
        met += [found.noise <= floor.noise, tokens <= MOST_TOKENS]
    return 0 if all(met) else 1


def through_the_hooks(project, model):
    """Yield each condition and query, with all the context that a new session got for it."""
    for kind in ("plain", "cued"):
        with project_sets.home_with(project, kind, model) as home:
            cli = Cli(home)
            for number, query in enumerate(project.queries):
                text = cli.context("prompt", session=str(number), prompt=query["query"])
                yield kind, query, text
                if kind == "cued" and query["kind"] == "commit":
                    for path in query["files"]:
                        read = {"tool_name": "Read", "tool_input": {"file_path": path}}
                        text += cli.context("post-tool", session=str(number), **read)
                    yield "task", query, text


def shown_in_full(text):
    return set(re.findall(r"<agentmem-note>\n([\w.-]+)", text))


if __name__ == "__main__":
    sys.exit(main())
