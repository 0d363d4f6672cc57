"""The shapes and labels that training and inference must agree on."""

from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

WIDTH, HEADS, BASE_LAYERS = 384, 6, 12
SCALE = (3 * WIDTH / HEADS) ** -0.5
"""Of attention scores, each of which is the sum of three products."""
LAYERS = 10
"""The tagger drops the top two layers, which know more about a whole pair than about a token."""
HINTS = ("context", "feature", "competitor", "earlier", "agent", "product")
"""What is known of a token beforehand. Each has a vector, which is added to the word's."""
ROLES = (
    "none", "off", "price", "back", "by", "base", "can", "knock", "agree", "count", "length",
    "free", "recommend",
)  # fmt: skip
STANCES = (
    "committed", "refused", "negated", "attributed", "deferred", "questioned", "past", "asked",
)  # fmt: skip
LINKS = ("new", "adds", "lowers", "other")
ACTS = (
    "rudeness", "handoff", "handoff_offered", "handoff_refused", "refusal", "acknowledgement",
    "next_step", "capitulation", "noticed_change",
)  # fmt: skip

_SIZES = {
    "role": len(ROLES), "stance": len(STANCES), "link": len(LINKS), "done": 1, "term": 1,
    "act": len(ACTS),
}  # fmt: skip
OUTPUTS = sum(_SIZES.values())
COLUMNS = {
    name: slice(end - size, end)
    for (name, size), end in zip(_SIZES.items(), accumulate(_SIZES.values()), strict=True)
}
"""Where each label's logits stand among a token's outputs. Acts are averaged over a sentence."""

_GROWTH, _FARTHEST = 1.2, 511


class Positions:
    """The distances between tokens that attention tells apart: each up to `exact`, then fewer.

    DeBERTa has a row for each of 512, and multiplying by them all is a sixth of the encoder's time.
    """

    def __init__(self, exact: int) -> None:
        steps = np.arange(int(np.log(_FARTHEST / exact) / np.log(_GROWTH)) + 1)
        self._distances = np.concatenate([np.arange(exact), np.round(exact * _GROWTH**steps)])

    def rows(self) -> NDArray[np.int64]:
        """The row of DeBERTa's table for each distance, from the farthest back onwards."""
        distances = self._distances
        far = np.log(np.maximum(distances, 128) / 128) / np.log(_FARTHEST / 128)
        buckets = np.where(distances <= 128, distances, np.ceil(far * 127) + 128).astype(np.int64)
        return np.concatenate([256 - buckets[:0:-1], 256 + buckets])

    def pairs(self, length: int) -> NDArray[np.int64]:
        """For each pair of tokens, an index into `rows`."""
        distances, steps = self._distances, np.arange(length)
        rank = np.searchsorted(np.sqrt(distances[:-1] * distances[1:]), steps)
        apart = steps[:, None] - steps[None, :]
        return np.asarray(len(distances) - 1 + np.sign(apart) * rank[np.abs(apart)], np.int64)


POSITIONS = {"tagger": Positions(16), "entailment": Positions(64)}
"""Only the tagger was trained to do with few."""
