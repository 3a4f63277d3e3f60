"""The gate's logistic models. `python -m benchmarks.fit_gate` fits them and writes weights.json."""

import json
import os
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.json")


class LogisticModel(NamedTuple):
    """Estimates from named features whether a memory is relevant."""

    bias: float
    # The log odds from which a memory is shown.
    threshold: float
    weights: Mapping[str, float]

    def log_odds(self, features: Mapping[str, float]) -> float:
        return self.bias + sum(weight * features[name] for name, weight in self.weights.items())


@cache
def models() -> dict[str, LogisticModel]:
    """Return the shipped models by name."""
    with open(WEIGHTS_FILE, encoding="utf-8") as file:
        return {name: LogisticModel(**model) for name, model in json.load(file).items()}
