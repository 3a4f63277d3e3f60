"""Fit the gate's models on labelled projects, and write the weights that agentmem ships.

    python -m benchmarks.fit_gate FOLDER

FOLDER has a folder for each project; docs/recall.md describes the files and the method. The
features come from the code that the hooks run. It needs the `semantic` extra.
"""

import argparse
import json
import os
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from agentmem.base.settings import RECALL_LIMIT
from agentmem.store.budget import FULL
from agentmem.store.context import on_action
from agentmem.store.index import queries
from agentmem.store.search import fitted, gate, rank
from agentmem.store.search.fitted import LogisticModel
from agentmem.store.search.workplace import Workplace
from agentmem.store.store import Store
from benchmarks import project_sets
from tests.support import ranking

# On standardised features. The sets have only about 300 relevant pairs, so it is strong.
RIDGE = 200
# Each threshold is the lowest at which at most this percentage of prompts get noise from it.
PROMPT_NOISE, FILE_NOISE = 7.5, 3
# Besides those that pass the first test, this many of each part's best matches are learned from.
NEAR_MISSES = 7
# Each model with the stores that it is fitted on. The first also sets its threshold.
PROMPT_MODELS = {"": ("plain", "linked"), "+when": ("cued",)}
MODES = ("words", "meaning")


class Match(NamedTuple):
    """A memory that matches one part of a prompt, or covers one of its files."""

    id: str
    model: str
    features: dict
    # Whether only the model stands between it and the agent, and whether it is learned from.
    eligible: bool = True
    learned: bool = True


class Example(NamedTuple):
    """A labelled prompt, with its matches, and the matches of each of its files."""

    query: dict
    matches: list
    files: list


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--output", type=Path, default=Path(fitted.WEIGHTS_FILE))
    args = parser.parse_args()
    if not (projects := project_sets.read_sets(args.folder)):
        parser.error(f"no folder in {args.folder} has memories.jsonl and queries.jsonl")
    model = ranking.downloaded_model(os.environ)
    write(fit([extract(project, model) for project in projects]), args.output)
    print(f"Wrote {args.output}")


def write(models, path):
    text = json.dumps({name: model._asdict() for name, model in models.items()}, indent=2)
    path.write_text(text + "\n", "utf-8")


def extract(project, model):
    """Return a project's examples by mode and kind of store. No model's weights affect them."""
    blank = {f"{mode}{end}": LogisticModel(0, 0, {}) for mode in MODES for end in PROMPT_MODELS}
    examples = {}
    for mode in MODES if model else MODES[:1]:
        for kind in project_sets.STORES:
            with (
                project_sets.home_with(project, kind, model if mode == "meaning" else None) as home,
                Store(home.host) as store,
                patch.object(fitted, "models", lambda: blank),
            ):
                ids = {row: memory.id for row, memory in store.index.select("").items()}
                examples[mode, kind] = [
                    Example(q, _matches(store, q, ids), _files(store, q) if kind == "cued" else [])
                    for q in project.queries
                ]
    return examples


def _matches(store, query, ids):
    pool = rank.Pool(work=Workplace(store.project.root))
    arguments = (store.index, store.host, store.settings, query["query"], pool)
    found = rank.assess(*arguments, limit=RECALL_LIMIT.default, embed_seconds=FULL.embed_seconds)
    places, matches = {}, []
    for each in sorted(found.candidates, key=lambda each: -each.match.words.score):
        place = places[each.query.part] = places.get(each.query.part, 0) + 1
        result = each.result
        eligible = bool(result.basis) and not result.other_package
        learned = bool(result.basis) or place <= NEAR_MISSES
        matches.append(Match(ids[each.row], result.model, result.features, eligible, learned))
    return matches


def _files(store, query):
    """For each file, the memories that apply through a folder. Few are shown unjudged."""
    found = []
    for path in query.get("files", ()):
        _, rows = queries.about_file(store.index, path)
        features = on_action.file_features(store, path, rows, {})
        found.append([Match(rows[row], "file", each) for row, each in features.items()])
    return found


def fit(projects):
    """Return the models by name, fitted on the examples of these projects alone."""
    pooled = {key: [each for project in projects for each in project[key]] for key in projects[0]}
    models = {}
    for mode in (mode for mode in MODES if (mode, "cued") in pooled):
        for ending, kinds in PROMPT_MODELS.items():
            name, examples = mode + ending, [e for kind in kinds for e in pooled[mode, kind]]
            rows = [(e.query, m) for e in examples for m in e.matches if m.model == name]
            models[name] = _regression(rows, RIDGE * len(kinds))
            tuned_on = pooled[mode, kinds[0]]
            _set_threshold(models, name, tuned_on, given_for_prompt, PROMPT_NOISE)
    cued = [e for (_, kind), examples in pooled.items() if kind == "cued" for e in examples]
    tasks = [with_prompt_odds(models, e) for e in cued if e.query["kind"] == "commit"]
    rows = [(task.query, match) for task in tasks for file in task.files for match in file]
    models["file"] = _regression(rows, RIDGE * len(cued) / len(pooled["words", "cued"]))
    in_folders = [task for task in tasks if any(task.files)]
    _set_threshold(models, "file", in_folders, added_by_files, FILE_NOISE)
    return models


def _regression(rows, ridge):
    """Fit a logistic regression by Newton's method. Returns weights for the unscaled features."""
    rows = [(query, match) for query, match in rows if match.learned]
    names = list(rows[0][1].features)
    values = np.array([[match.features[name] for name in names] for _, match in rows])
    relevant = np.array([match.id in query["relevant"] for query, match in rows])
    mean, spread = values.mean(axis=0), values.std(axis=0)
    spread[spread < 1e-9] = 1  # a feature that never varies gets no weight
    scaled = np.c_[(values - mean) / spread, np.ones(len(rows))]
    penalty, found = np.diag([ridge] * len(names) + [0.0]), np.zeros(len(names) + 1)
    for _ in range(12):
        chance = 1 / (1 + np.exp(-scaled @ found))
        curvature = (scaled.T * (chance * (1 - chance))) @ scaled + penalty
        found += np.linalg.solve(curvature, scaled.T @ (relevant - chance) - penalty @ found)
    weights = found[:-1] / spread
    named = dict(zip(names, weights.round(3).tolist(), strict=True))
    return LogisticModel(round(float(found[-1] - weights @ mean), 3), 0, named)


def _set_threshold(models, name, examples, given, most_noise):
    """Give a model the lowest threshold that keeps the noise on `examples` within the limit."""
    needing_none = [example for example in examples if not example.query["relevant"]]
    low, high = -6.0, 2.0
    while high - low > 0.005:
        middle = (low + high) / 2
        models[name] = models[name]._replace(threshold=middle)
        noise = project_sets.figures([(e.query, given(models, e)) for e in needing_none]).noise
        low, high = (low, middle) if noise <= most_noise else (middle, high)
    models[name] = models[name]._replace(threshold=round(high, 3))


def given_for_prompt(models, example):
    return _passing(models, example.matches, RECALL_LIMIT.default)


def added_by_files(models, example):
    for_files = (
        _passing(models, file, on_action.FEW) if len(file) > on_action.FEW else [m.id for m in file]
        for file in example.files
    )
    return set().union(*for_files) - given_for_prompt(models, example)


def _passing(models, matches, limit):
    odds = ((gate.estimate(models, m.model, m.features), m.id) for m in matches if m.eligible)
    margins = ((has - needs, name) for (has, needs), name in odds)
    best_first = dict.fromkeys(name for margin, name in sorted(margins)[::-1] if margin >= 0)
    return set(list(best_first)[:limit])


def with_prompt_odds(models, example):
    """Give each match of a file the log odds that the prompt gave to its memory."""
    matches = example.matches
    odds = dict(sorted((m.id, gate.estimate(models, m.model, m.features).has) for m in matches))

    def updated(match):
        unmatched = match.features["prompt_log_odds"]
        known = max(odds.get(match.id, unmatched), unmatched)
        return match._replace(features={**match.features, "prompt_log_odds": known})

    return example._replace(files=[list(map(updated, file)) for file in example.files])


if __name__ == "__main__":
    main()
