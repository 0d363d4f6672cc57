"""Reads texts of any length through an encoder that sees a few hundred tokens at a time."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from crmrules.detect.model.layout import OUTPUTS, Floats
from crmrules.detect.model.runtime import Encoder
from crmrules.detect.model.tokens import Token, sequence

Sentences = Sequence[Sequence[Token]]

_DRAFT_TOKENS, _CUSTOMER_TOKENS, _OVERLAP = 320, 160, 40


def _windows(sentences: Sentences, size: int) -> Iterator[tuple[int, int]]:
    """Token ranges of at most `size`, ending with a sentence where one ends in the latter half."""
    ends = set(accumulate(map(len, sentences)))
    start, total = 0, max(ends, default=0)
    while True:
        limit = min(start + size, total)
        end = next((at for at in range(limit, start + size // 2, -1) if at in ends), limit)
        yield start, end
        if end == total:
            return
        start = end


def logits_of(encoder: Encoder, customer: Sentences, draft: Sentences) -> tuple[Floats, Floats]:
    """The logits of each of the customer's tokens, and of the draft's.

    Every part of the draft is read beside the end of the customer's message. Every part of the
    customer's message is read beside the opening of the draft, where an answer to it stands.
    """
    theirs, ours = ([token for s in side for token in s] for side in (customer, draft))
    their_logits, our_logits = (np.zeros((len(s), OUTPUTS), np.float32) for s in (theirs, ours))
    their_windows = list(_windows(customer, _CUSTOMER_TOKENS))
    our_windows = list(_windows(draft, _DRAFT_TOKENS))
    pairs = [(window, our_windows[0]) for window in their_windows]
    pairs += [(their_windows[-1], window) for window in our_windows[1:]]
    for (first, last), (start, end) in pairs:
        left, right = max(0, start - _OVERLAP), end + _OVERLAP
        out = encoder.run(*sequence(theirs[first:last], ours[left:right]))
        if start == 0:
            their_logits[first:last] = out[1 : 1 + last - first]
        offset = 2 + last - first + start - left
        our_logits[start:end] = out[offset : offset + end - start]
    return their_logits, our_logits
