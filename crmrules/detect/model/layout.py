"""The shapes and labels that training and inference must agree on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

WIDTH, HEADS, BASE_LAYERS = 384, 6, 12
LAYERS = 10
"""The tagger drops the top two layers, which know more about a whole pair than about a token."""
FROZEN_LAYERS = 4
"""The lowest layers have no adapter. Hints are added to what they put out."""
HINTS = ("customer", "feature", "competitor")
ROLES = ("none", "off", "price", "back", "by", "base", "can", "knock", "agree")
STANCES = (
    "committed", "refused", "negated", "attributed", "deferred", "questioned", "past", "asked",
)  # fmt: skip
OUTPUTS = len(ROLES) + len(STANCES) + 1
"""For each token: the roles, the stances, and whether it adds to an earlier value."""

_BUCKETS, _MAX_DISTANCE = 256, 512


def relative_positions(length: int) -> tuple[NDArray[np.int64], int, int]:
    """DeBERTa's position row for each pair of tokens, counted from the lowest row in use.

    Also gives the bounds of the rows in use, so that a short text multiplies by few of them.
    """
    middle = _BUCKETS // 2
    distance = np.arange(1 - length, length)
    far = np.log(np.maximum(np.abs(distance), middle) / middle) / np.log(
        (_MAX_DISTANCE - 1) / middle
    )
    logarithmic = (np.ceil(far * (middle - 1)) + middle) * np.sign(distance)
    bucket = np.where(np.abs(distance) <= middle, distance, logarithmic).astype(np.int64)
    rows = np.clip(bucket + _BUCKETS, 0, 2 * _BUCKETS - 1)
    steps = np.arange(length)
    pairs = rows[steps[:, None] - steps[None, :] + length - 1]
    return pairs - rows[0], int(rows[0]), int(rows[-1]) + 1
