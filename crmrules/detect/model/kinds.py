"""Embeds a span in its context, so that spans which make one kind of claim lie together."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crmrules.detect.model.hub import EMBEDDER
from crmrules.detect.model.layout import WIDTH, Floats
from crmrules.detect.model.runtime import Encoder
from crmrules.resources import bundled
from crmrules.types.wording import Wording

if TYPE_CHECKING:
    from tokenizers import Tokenizer

ADAPTER = bundled("data", "model", "kinds.safetensors")

_CLS, _SEP = 101, 102
_CONTEXT_TOKENS, _SENTENCE_TOKENS = 28, 400
_REST = 0.25
"""The weight in a span's vector of its whole sentence, beside 1 for its own tokens."""


class Encoded(NamedTuple):
    ids: list[int]
    offsets: Floats
    """Each token's start and end in the sentence. Tokens that are not of it have zeros."""

    def weights(self, start: int, end: int) -> Floats:
        """How the tokens' vectors are pooled for a span."""
        starts, ends = self.offsets.T
        inside, own = (starts < end) & (ends > start), ends > 0
        return np.asarray(inside / max(inside.sum(), 1) + _REST * own / max(own.sum(), 1))


def encode(tokenizer: "Tokenizer", sentence: str, context: str) -> Encoded:
    before, own = (
        tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False)
        for text in (context, sentence)
    )
    lead = [_CLS, *before.ids[-_CONTEXT_TOKENS:], _SEP] if before.ids else [_CLS]
    offsets = [*[(0, 0)] * len(lead), *own.offsets[:_SENTENCE_TOKENS], (0, 0)]
    return Encoded([*lead, *own.ids[:_SENTENCE_TOKENS], _SEP], np.array(offsets, np.float32))


class SpanEmbedder:
    def __init__(self) -> None:
        self._encoder = Encoder(EMBEDDER, "embedder", ADAPTER)
        self._tokens = lru_cache(maxsize=64)(self._read)
        self._vector = lru_cache(maxsize=4096)(self._pooled)

    def _read(self, sentence: str, context: str) -> tuple[Encoded, Floats]:
        encoded = encode(self._encoder.tokenizer, sentence, context)
        words, places = self._encoder.words(encoded.ids), np.arange(len(encoded.ids))
        return encoded, self._encoder.run(words=words, places=places)

    def _pooled(self, wording: Wording) -> Floats:
        encoded, tokens = self._tokens(wording.sentence, wording.context)
        return _unit((encoded.weights(*wording.span)[:, None] * tokens).sum(0))

    def vectors(self, wordings: Sequence[Wording]) -> Floats:
        """One row of unit length for each wording."""
        return np.array([self._vector(each) for each in wordings]).reshape(-1, WIDTH)

    def cosines(self, wordings: Sequence[Wording], examples: Sequence[str]) -> Floats:
        """Of each wording with each example sentence."""
        return np.asarray(self.vectors(wordings) @ self._whole(examples).T)

    def similarity(self, wordings: Sequence[Wording], examples: Sequence[str]) -> Floats:
        """Each wording's cosine with the nearest example, averaged with that to their centroid."""
        centre = self.vectors(wordings) @ _unit(self._whole(examples).sum(0))
        return np.asarray((self.cosines(wordings, examples).max(1) + centre) / 2)

    def _whole(self, sentences: Sequence[str]) -> Floats:
        return self.vectors([Wording(each, (0, len(each))) for each in sentences])


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9))


@cache
def span_embedder() -> SpanEmbedder:
    return SpanEmbedder()
