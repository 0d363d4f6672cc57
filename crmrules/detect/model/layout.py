"""The shapes and labels that training and inference must agree on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

WIDTH, HEADS, BASE_LAYERS = 384, 6, 12
LAYERS = 10
"""The tagger drops the top two layers, which know more about a whole pair than about a token."""
HINTS = ("customer", "feature", "competitor")
"""What is known of a token beforehand. Each has a vector, which is added to the word's."""
ROLES = ("none", "off", "price", "back", "by", "base", "can", "knock", "agree")
STANCES = (
    "committed", "refused", "negated", "attributed", "deferred", "questioned", "past", "asked",
)  # fmt: skip
OUTPUTS = len(ROLES) + len(STANCES) + 1
"""For each token: the roles, the stances, and whether it adds to an earlier value."""

_NEAR, _GROWTH, _FARTHEST = 16, 1.2, 511
_STEPS = np.arange(int(np.log(_FARTHEST / _NEAR) / np.log(_GROWTH)) + 1)
_DISTANCES = np.concatenate([np.arange(_NEAR), np.round(_NEAR * _GROWTH**_STEPS)])
"""The distances between tokens that attention tells apart. A far one counts as the nearest here.

DeBERTa has a row for each of 512, and multiplying by them all is a sixth of the encoder's time.
"""


def position_rows() -> NDArray[np.int64]:
    """The row of DeBERTa's table for each distance, from the farthest back to the farthest on."""
    far = np.log(np.maximum(_DISTANCES, 128) / 128) / np.log(_FARTHEST / 128)
    buckets = np.where(_DISTANCES <= 128, _DISTANCES, np.ceil(far * 127) + 128).astype(np.int64)
    return np.concatenate([256 - buckets[:0:-1], 256 + buckets])


def position_pairs(length: int) -> NDArray[np.int64]:
    """For each pair of tokens, an index into `position_rows`."""
    steps = np.arange(length)
    rank = np.searchsorted(np.sqrt(_DISTANCES[:-1] * _DISTANCES[1:]), steps)
    apart = steps[:, None] - steps[None, :]
    return np.asarray(len(_DISTANCES) - 1 + np.sign(apart) * rank[np.abs(apart)], np.int64)
