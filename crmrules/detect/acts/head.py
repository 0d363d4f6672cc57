"""A logistic head over sentence embeddings, which training/acts.py fits."""

import json
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from crmrules.detect.model.layout import Floats
from crmrules.resources import bundled

if TYPE_CHECKING:
    from crmrules.detect import Detector

HEAD_FILE = bundled("data", "acts", "head.json")


@cache
def _head() -> tuple[list[str], Floats]:
    """The acts, and for each a row of weights that ends in its bias."""
    rows = json.loads(HEAD_FILE.read_bytes())
    return list(rows), np.array(list(rows.values()))


def chances(text: str, detector: "Detector") -> dict[str, float]:
    """The chance that a sentence performs each act."""
    if detector.meaning is None:
        return {}
    acts, weights = _head()
    logits = weights @ np.append(detector.meaning.vectors([text])[0], 1)
    return dict(zip(acts, map(float, 1 / (1 + np.exp(-logits))), strict=True))
