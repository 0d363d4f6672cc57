"""Trains the adapter and head that tag each token. Two threads each take part of a step."""

import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from crmrules.detect.model import layout
from training.examples import Example
from training.network import Network, Tensor

_BATCH_TOKENS = 200
_BATCHES_PER_STEP = 4
_ROLES, _STANCES = len(layout.ROLES), len(layout.STANCES)


@dataclass(frozen=True)
class Batch:
    lower: Tensor
    hints: Tensor
    padding: Tensor
    targets: Tensor


def _grouped(examples: Sequence[Example], rng: random.Random) -> list[list[int]]:
    """Indices in groups of about the same length, so that little is padding."""
    order = sorted(range(len(examples)), key=lambda i: len(examples[i].ids) + rng.random() * 3)
    groups: list[list[int]] = [[]]
    for index in order:
        if len(groups[-1]) * len(examples[index].ids) > _BATCH_TOKENS * 0.8:
            groups.append([])
        groups[-1].append(index)
    rng.shuffle(groups)
    return groups


class _Batches:
    """Builds batches, running the frozen layers once for each example."""

    def __init__(self, network: Network, examples: Sequence[Example]) -> None:
        self._network, self._examples = network, examples
        self._lower: dict[int, Tensor] = {}

    def of(self, group: list[int]) -> Batch:
        def padded(part: Callable[[Example], object]) -> Tensor:
            return pad_sequence([torch.tensor(part(self._examples[i])) for i in group], True)

        ids = padded(lambda example: example.ids)
        padding = (ids == 0).float()
        if not self._lower.keys() >= set(group):
            for index, row in zip(group, self._network.lower(ids, padding), strict=True):
                self._lower[index] = row[: len(self._examples[index].ids)].half()
        lower = pad_sequence([self._lower[index] for index in group], True).float()
        return Batch(lower, padded(lambda e: e.hints), padding, padded(lambda e: e.targets))


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    roles, stances, adds = logits.flatten(0, 1).split([_ROLES, _STANCES, 1], -1)
    role, stance, added, role_weight, mark_weight = targets.flatten(0, 1).unbind(-1)
    binary = functional.binary_cross_entropy_with_logits
    # Committed or not decides the verdict; which other stance it is only explains it.
    committed = stances[:, 0] - stances[:, 1:].logsumexp(-1)
    of_marks = (
        0.4 * functional.cross_entropy(stances, stance.long(), reduction="none")
        + binary(committed, (stance == 0).float(), reduction="none")
        + binary(adds[:, 0], added, reduction="none")
    )
    of_roles = functional.cross_entropy(roles, role.long(), reduction="none")
    return of_roles @ role_weight + of_marks @ mark_weight


def _measure(network: Network, batches: list[Batch], pool: ThreadPoolExecutor) -> str:
    def one(batch: Batch) -> Tensor:
        with torch.no_grad():
            logits = network.upper(batch.lower, batch.hints, batch.padding)
        role, stance, _, _, weight = batch.targets.unbind(-1)
        right_role = logits[..., :_ROLES].argmax(-1) == role
        right_stance = (logits[..., _ROLES:-1].softmax(-1)[..., 0] > 0.5) == (stance == 0)
        rights = [(right * weight).sum() for right in (right_role, right_stance)]
        return torch.stack([_loss(logits, batch.targets), *rights, weight.sum()])

    loss, role, stance, marks = torch.stack(list(pool.map(one, batches))).sum(0).tolist()
    return f"loss {loss / marks:.3f}, role {role / marks:.1%}, committed or not {stance / marks:.1%}"


def train(
    examples: Sequence[Example], held_out: Sequence[Example], out: Path, epochs: int, rate: float
) -> None:
    """Writes the adapter to `out` after each epoch."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, network = random.Random(0), Network()
    sample = [torch.tensor(example.ids[:60]) for example in rng.sample(examples, 32)]
    network.standardize(pad_sequence(sample, True))
    parameters = list(network.trained.values())
    optimizer = torch.optim.AdamW(parameters, lr=rate, betas=(0.9, 0.98), fused=True)
    batches, unseen = _Batches(network, examples), _Batches(network, held_out)

    def gradients(group: list[int]) -> tuple[Tensor, ...]:
        batch = batches.of(group)
        loss = _loss(network.upper(batch.lower, batch.hints, batch.padding), batch.targets)
        return tuple(torch.autograd.grad(loss, parameters))

    with ThreadPoolExecutor(2) as pool:
        measured = list(pool.map(unseen.of, _grouped(held_out, rng)))
        started = time.monotonic()
        for epoch in range(epochs):
            groups = _grouped(examples, rng)
            for step, first in enumerate(range(0, len(groups), _BATCHES_PER_STEP)):
                progress = (epoch + first / len(groups)) / epochs
                optimizer.param_groups[0]["lr"] = rate * min(
                    progress / 0.04 + 0.02, 1, (1 - progress) / 0.7
                )
                parts = pool.map(gradients, groups[first : first + _BATCHES_PER_STEP])
                for parameter, shares in zip(parameters, zip(*parts, strict=True), strict=True):
                    parameter.grad = sum(shares[1:], shares[0])
                torch.nn.utils.clip_grad_norm_(parameters, 1.0)
                optimizer.step()
                if step % 50 == 49:
                    print(f"{progress:.0%} after {time.monotonic() - started:.0f} s", flush=True)
            save_file(network.adapter(), out)
            print(f"epoch {epoch + 1}: held out: {_measure(network, measured, pool)}", flush=True)
