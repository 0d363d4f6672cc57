"""How alike two texts are, and whether one follows from another."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from crmrules.detect.model.hub import EMBEDDER, ENCODER
from crmrules.detect.model.layout import POSITIONS, WIDTH, Floats
from crmrules.detect.model.runtime import Encoder

_EMBEDDED_TOKENS = 254
_PREMISE_TOKENS, _HYPOTHESIS_TOKENS = 320, 120


def _ids(encoder: Encoder, text: str) -> list[int]:
    encodable = text.encode(errors="replace").decode()
    return list(encoder.tokenizer.encode(encodable, add_special_tokens=False).ids)


def _pieces(ids: list[int], size: int) -> list[list[int]]:
    return [ids[at : at + size] for at in range(0, max(len(ids), 1), size)]


class Embedder:
    def __init__(self, adapter: Path | None = None) -> None:
        self._encoder = Encoder(EMBEDDER, "embedder", adapter)
        self._vector = lru_cache(maxsize=8192)(self._embed)

    def _embed(self, text: str) -> Floats:
        pieces = _pieces(_ids(self._encoder, text), _EMBEDDED_TOKENS)
        total = sum(self._tokens([101, *piece, 102]).sum(axis=0) for piece in pieces)
        return np.asarray(total / np.linalg.norm(total))

    def _tokens(self, ids: list[int]) -> Floats:
        return self._encoder.run(words=self._encoder.words(ids), places=np.arange(len(ids)))

    def vectors(self, texts: Sequence[str]) -> Floats:
        """One row of unit length for each text."""
        return np.array([self._vector(text) for text in texts]).reshape(-1, WIDTH)

    def similarity(self, texts: Sequence[str], others: Sequence[str]) -> Floats:
        """The cosine of each text with each other one."""
        left, right = (
            np.array([self._vector(text) for text in side]).reshape(-1, WIDTH)
            for side in (texts, others)
        )
        return np.asarray(left @ right.T)


class Meaning(Embedder):
    """The two base models as they were published, for questions that no adapter was trained on."""

    def __init__(self) -> None:
        super().__init__()
        self._judge = Encoder(ENCODER, "entailment")
        self.inference = lru_cache(maxsize=8192)(self._inference)

    def _inference(self, premise: str, hypothesis: str) -> tuple[float, float]:
        """The probabilities that the premise contradicts the hypothesis, and that it entails it."""
        first = _ids(self._judge, premise)[:_PREMISE_TOKENS]
        ids = [1, *first, 2, *_ids(self._judge, hypothesis)[:_HYPOTHESIS_TOKENS], 2]
        pairs = POSITIONS["entailment"].pairs(len(ids))
        contradicts, entails, _ = self._judge.run(words=self._judge.words(ids), pairs=pairs)[0]
        return float(contradicts), float(entails)


@cache
def shared_meaning() -> Meaning:
    return Meaning()
