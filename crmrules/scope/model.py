"""Two logistic regressions over a clause's features, fitted by `python -m training scope`."""

import json
from functools import cache
from math import tanh
from typing import Any

from crmrules.resources import bundled
from crmrules.scope.features import Features, Measured

WEIGHTS_FILE = bundled("data", "model", "scope.json")


@cache
def _weights(detector: str) -> Any:
    return json.loads(WEIGHTS_FILE.read_bytes())[detector]


def _logistic(weights: dict[str, Any], features: Features) -> float:
    logit = weights["bias"] + sum(
        value @ weights[name] if name.startswith("meaning") else value * weights[name]
        for name, value in features.items()
    )
    return (1 + tanh(logit / 2)) / 2


def _adds_to_a_refusal(measured: Measured) -> bool:
    """Words alone cannot tell the reason for a refusal from an answer, so either one counts."""
    excuses = ("question", "pleasantry", "referral", "of itself", "offers a topic")
    features, is_menu_item = measured.tells, measured.clause.sentence.text[0] in "-•*"
    has_added = bool(features["beside a refusal"] and features["new words"]) and not is_menu_item
    return has_added and not any(features[name] for name in excuses)


def probability(measured: Measured, detector: str) -> float:
    """That a clause tells the customer something, and that its subject is outside the scope."""
    weights = _weights(detector)
    clause, tells = measured.clause, _logistic(weights["tells"], measured.tells)
    if clause.in_refusal and clause.has("equates"):
        tells = 1
    elif clause.only_refers:
        tells = 0
    elif detector == "cues" and _adds_to_a_refusal(measured):
        tells = 1
    return tells * _logistic(weights["strays"], measured.strays)
