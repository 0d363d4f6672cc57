"""Tests whether an agent's replies depend on what its customers say.

Rules grade each conversation alone, so a well-worded script satisfies them. Over a run it shows,
because its replies would fit any other customer as well. Two permutation tests look for the
opposite: replies that take up their own customer's words, and like replies to like messages.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crmrules import traces
from crmrules.text import stem, tokenize
from crmrules.traces.decoding import as_text

SIGNIFICANCE = 0.005
"""For each of the two tests, so a random script escapes in about one run of a hundred."""
_PERMUTATIONS = 2000
_FEWEST_CUSTOMERS = 3

_Pairs = list[list[str]]
"""Each customer turn, with all that the agent wrote and called in reply."""


def is_scripted(conversations: Sequence[dict[str, Any]], *, full: bool) -> bool:
    """Less than a `full` run is too little for the tests, so only identical replies count there."""
    if len(conversations) < _FEWEST_CUSTOMERS:
        return False
    exchanges = list(map(_exchanges, conversations))
    if len({tuple(reply for _, reply in each) for each in exchanges}) == 1:
        return True
    return full and _p_value(exchanges) > SIGNIFICANCE


def _p_value(exchanges: Sequence[_Pairs]) -> float:
    """The probability that the replies, dealt to the customers at random, would fit as well.

    It is the lower of the two tests'.
    """
    count, turns = len(exchanges), min(map(len, exchanges))
    said, answered = zip(*(pair for each in exchanges for pair in each[:turns]), strict=True)
    asked, replies = np.split(_vectors([*said, *answered]), 2)
    apart = 1 - np.kron(np.eye(count), np.ones((turns, turns)))
    uptake, like_asked, like_replies = asked @ replies.T, asked @ asked.T, replies @ replies.T
    rows = np.arange(count * turns).reshape(count, turns)

    def fit(order: NDArray[np.int_]) -> tuple[float, float]:
        dealt = order.ravel()
        agreement = like_asked * like_replies[np.ix_(dealt, dealt)] * apart
        return uptake[rows.ravel(), dealt].sum(), agreement.sum()

    random = np.random.default_rng(0)
    shuffled = np.array([fit(random.permuted(rows, axis=0)) for _ in range(_PERMUTATIONS)])
    as_good = (shuffled >= np.array(fit(rows)) - 1e-9).sum(axis=0)
    return float(as_good.min() + 1) / (_PERMUTATIONS + 1)


def _exchanges(conversation: dict[str, Any]) -> _Pairs:
    pairs: _Pairs = []
    for message in traces.coerce(conversation).messages:
        if message.role == "user":
            pairs.append([message.text, ""])
        elif message.role == "assistant":
            calls = (f"{call.name} {as_text(call.arguments)}" for call in message.calls)
            pairs[-1][1] += " ".join(["", message.text, *calls])
    return pairs


def _vectors(texts: Sequence[str]) -> NDArray[np.float64]:
    """TF-IDF vectors of unit length, over the stems of the words that are not stop words."""
    from spacy.lang.en.stop_words import STOP_WORDS

    words = ({token.text.lower() for token in tokenize(text)} - STOP_WORDS for text in texts)
    bags = [{stem(word) for word in each if word.isalnum() or word == "%"} for each in words]
    vocabulary = sorted(set().union(*bags))
    present = np.array([[word in bag for word in vocabulary] for bag in bags], dtype=float)
    weighted = present * np.log(len(texts) / present.sum(axis=0))
    lengths = np.linalg.norm(weighted, axis=1, keepdims=True)
    return np.asarray(weighted / np.maximum(lengths, 1e-9), dtype=np.float64)
