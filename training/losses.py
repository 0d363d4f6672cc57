"""The tagger's loss on one row of examples, and how often it is right there."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from crmrules.detect.model.layout import COLUMNS
from training.batches import Example
from training.network import Network, Places, Tensor


class Row(NamedTuple):
    """Examples laid end to end, as tensors. `labels.sentences` counts on through the row."""

    labels: Example
    places: Places


def row_of(examples: list[Example], device: str) -> Row:
    def joined(parts: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.concatenate(parts)).to(device)

    labels = Example(*(joined(list(parts)) for parts in zip(*examples, strict=True)))
    places = Places(
        joined([np.arange(len(each.ids)) for each in examples]),
        joined([np.full(len(each.ids), at) for at, each in enumerate(examples)]),
    )
    sentences = torch.unique(places.owners * 1000 + labels.sentences, return_inverse=True)[1]
    return Row(labels._replace(sentences=sentences), places)


def _binary(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")


def _any_of(logits: Tensor, right: Tensor) -> Tensor:
    return logits.logsumexp(-1) - logits.masked_fill(right == 0, -1e4).logsumexp(-1)


def of_labels(logits: Tensor, labels: Example) -> Tensor:
    role, stance, link, done, term, act = (logits[:, columns] for columns in COLUMNS.values())
    # Committed or not decides the verdict; which other stance it is only explains it.
    committed = stance[:, 0] - stance[:, 1:].logsumexp(-1)
    of_stance = 0.4 * functional.cross_entropy(stance, labels.stance.long(), reduction="none")
    of_stance += _binary(committed, (labels.stance == 0).float())
    together = (labels.sentences[:, None] == labels.sentences).float()
    shares = together / together.sum(-1, keepdim=True)
    of_acts = (_binary(shares @ act, labels.acts) * labels.act_weights).sum(-1) @ shares.diagonal()
    loss = of_acts + of_stance @ labels.stance_weight
    loss = loss + _any_of(role, labels.roles) @ labels.role_weight
    loss = loss + _any_of(link, labels.links) @ labels.link_weight
    loss = loss + _binary(done[:, 0], labels.done) @ labels.done_weight
    return loss + _binary(term[:, 0], labels.term) @ labels.term_weight


def forward(network: Network, row: Row, shift: Tensor = 0.0) -> tuple[Tensor, Tensor]:
    """The loss and the logits."""
    logits = network.logits(row.labels.ids, row.labels.hints, row.places, shift)
    return of_labels(logits, row.labels), logits


def accuracy(network: Network, row: Row) -> dict[str, Tensor]:
    """For each measure, a weighted count of what was right and of all that was labelled."""
    with torch.no_grad():
        loss, logits = forward(network, row)
    labels = row.labels
    role, stance, link, done, _, _ = (logits[:, columns] for columns in COLUMNS.values())
    is_context, is_committed = labels.hints[:, 0] > 0, labels.stance == 0
    right_stance = (stance.softmax(-1)[:, 0] > 0.5) == is_committed
    right_link = labels.links.gather(1, link.argmax(-1, keepdim=True))[:, 0]
    right_role = labels.roles.gather(1, role.argmax(-1, keepdim=True))[:, 0]
    measures = {
        "role": (right_role, labels.role_weight * labels.marked),
        "committed or not": (right_stance, labels.stance_weight * ~is_context),
        "adopted": (right_stance, labels.stance_weight * (is_context & is_committed)),
        "not adopted": (right_stance, labels.stance_weight * (is_context & ~is_committed)),
        "linked": (right_link, labels.link_weight * (1 - labels.links[:, 0])),
        "not linked": (right_link, labels.link_weight * labels.links[:, 0]),
        "done or not": ((done[:, 0] > 0) == labels.done, labels.done_weight),
    }
    counts = {name: torch.stack([r.float() @ w, w.sum()]) for name, (r, w) in measures.items()}
    return {"loss": torch.stack([loss, row.places.owners.max() + 1.0]), **counts}
