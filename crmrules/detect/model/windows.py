"""Reads texts of any length through an encoder that sees a few hundred tokens at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from crmrules.detect.model import layout
from crmrules.detect.model.hub import ENCODER
from crmrules.detect.model.layout import COLUMNS, OUTPUTS, Floats
from crmrules.detect.model.runtime import Encoder
from crmrules.detect.model.tokens import Input, Subword, sequence

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_DRAFT_TOKENS, _CUSTOMER_TOKENS, _OVERLAP = 320, 160, 40


def _windows(tokens: Sequence[Subword], size: int) -> Iterator[tuple[int, int]]:
    """Ranges of at most `size`, ending with a sentence where one ends in the latter half."""
    ends = {at for at, (a, b) in enumerate(pairwise(tokens), 1) if a.sentence != b.sentence}
    start, total = 0, len(tokens)
    while start + size < total:
        limit = start + size
        end = next((at for at in range(limit, start + size // 2, -1) if at in ends), limit)
        yield start, end
        start = end
    yield start, total


def _blank(count: int) -> Floats:
    """The logits of tokens that have no label."""
    logits = np.full((count, OUTPUTS), -20.0, np.float32)
    logits[:, [COLUMNS[name].start for name in ("role", "stance", "link")]] = 0
    return logits


class Reader:
    """The tagger's network."""

    def __init__(self, adapter: Path) -> None:
        self._encoder = Encoder(ENCODER, "tagger", adapter)

    @property
    def tokenizer(self) -> "Tokenizer":
        return self._encoder.tokenizer

    def run(self, given: Input) -> Floats:
        """Each token's logits."""
        pairs = layout.POSITIONS["tagger"].pairs(len(given.ids))
        words = self._encoder.words(given.ids)
        return self._encoder.run(words=words, hints=given.hints, pairs=pairs)

    def read(
        self, earlier: Sequence[Subword], customer: Sequence[Subword], draft: Sequence[Subword]
    ) -> tuple[Floats, Floats]:
        """The logits of the earlier and the customer's tokens together, and of the draft's.

        Every part of the draft is read beside the end of the customer's message. Every part of the
        customer's message is read beside the opening of the draft, where an answer to it stands.
        """
        before, ours = _blank(len(earlier) + len(customer)), _blank(len(draft))
        their_windows = list(_windows(customer, _CUSTOMER_TOKENS))
        our_windows = list(_windows(draft, _DRAFT_TOKENS))
        pairs = [(window, our_windows[0]) for window in their_windows]
        pairs += [(their_windows[-1], window) for window in our_windows[1:]]
        for (first, last), (start, end) in pairs:
            left, right = max(0, start - _OVERLAP), end + _OVERLAP
            context = [*earlier, *customer[first:last]]
            out = self.run(sequence(context, draft[left:right]))
            if start == 0:
                places = [*range(len(earlier)), *range(len(earlier) + first, len(earlier) + last)]
                before[places] = out[1 : 1 + len(context)]
            offset = 2 + len(context) + start - left
            ours[start:end] = out[offset : offset + end - start]
        return before, ours
