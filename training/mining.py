"""Picks the examples that the present adapter gets most wrong, to spend training time on those."""

import math
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from crmrules.detect.model.tokens import Input
from crmrules.detect.model.windows import Reader
from training import losses
from training.batches import Example

_AT_RANDOM = 0.25
"""Of those picked, the share that is drawn from the rest, so that easy cases are not forgotten."""


def hardest(
    examples: Sequence[Example], share: float, adapter: Path, rng: random.Random
) -> list[Example]:
    """That share of the examples, in their order. The int8 graph scores them, for its speed."""
    if share >= 1:
        return list(examples)
    reader = Reader(adapter)

    def loss(example: Example) -> float:
        logits = reader.run(Input(*example[:3]))
        row = losses.row_of([example], "cpu")
        return float(losses.of_labels(torch.from_numpy(logits), row.labels)) / math.sqrt(
            len(logits)
        )

    torch.set_num_threads(1)
    with ThreadPoolExecutor(2) as pool:
        distinct = {id(example): example for example in examples}
        scored = dict(zip(distinct, pool.map(loss, distinct.values()), strict=True))
    scores = [scored[id(example)] for example in examples]
    ranked = sorted(range(len(examples)), key=scores.__getitem__, reverse=True)
    wanted = round(share * len(examples))
    hard = round(wanted * (1 - _AT_RANDOM))
    return [examples[at] for at in sorted(ranked[:hard] + rng.sample(ranked[hard:], wanted - hard))]
