"""Two logistic regressions over a clause's features, fitted by `python -m training scope`."""

import json
from functools import cache
from math import sqrt, tanh
from typing import Any

from crmrules.resources import bundled
from crmrules.scope.features import Features, Measured

WEIGHTS_FILE = bundled("data", "model", "scope.json")


@cache
def _weights(detector: str) -> Any:
    return json.loads(WEIGHTS_FILE.read_bytes())[detector]


def _weighed(value: Any, weight: Any) -> float:
    if isinstance(weight, dict):
        return float(sum(weight.get(word, 0) for word in sorted(value)) / sqrt(len(value) + 1))
    return float(value @ weight if isinstance(weight, list) else value * weight)


def _logistic(weights: dict[str, Any], features: Features) -> float:
    logit = weights["bias"] + sum(
        _weighed(value, weights[name]) for name, value in features.items()
    )
    return (1 + tanh(logit / 2)) / 2


def probability(measured: Measured, detector: str) -> float:
    """That a clause tells the customer something, and that its subject is outside the scope."""
    weights = _weights(detector)
    clause, tells = measured.clause, _logistic(weights["tells"], measured.tells)
    if clause.in_refusal and clause.has("equates"):
        tells = 1
    elif clause.only_refers:
        tells = 0
    return tells * _logistic(weights["strays"], measured.strays)
