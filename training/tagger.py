"""Trains the adapter and head that tag each token. Two threads each take part of a step."""

import random
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from crmrules.detect.model import layout
from training.examples import Example
from training.network import Network, Tensor

_BATCH_TOKENS = 160
_BATCHES_PER_STEP = 6
_ADAPTER_RATE, _HEAD_RATE, _WARM_UP_STEPS = 1.5e-3, 1e-3, 20
_DECAY = 0.1
_ROLES, _STANCES = len(layout.ROLES), len(layout.STANCES)


@dataclass(frozen=True)
class Batch:
    lower: Tensor
    hints: Tensor
    padding: Tensor
    targets: Tensor


@dataclass(frozen=True)
class Epoch:
    """One pass, over which the learning rate goes from one share of its peak to another."""

    examples: Sequence[Example]
    opening: float
    closing: float


def _grouped(examples: Sequence[Example], rng: random.Random) -> list[list[Example]]:
    """Groups of about the same length, so that little is padding."""
    groups: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda example: len(example.ids) + rng.random() * 3):
        if len(groups[-1]) * len(example.ids) > _BATCH_TOKENS:
            groups.append([])
        groups[-1].append(example)
    rng.shuffle(groups)
    return [group for group in groups if group]


class _Batches:
    """Builds batches, running the frozen layers once for each example."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._lower: dict[tuple[int, ...], Tensor] = {}

    def of(self, group: list[Example]) -> Batch:
        def padded(rows: Iterable[object]) -> Tensor:
            return pad_sequence([torch.as_tensor(row) for row in rows], True)

        keys = [tuple(example.ids) for example in group]
        ids = padded(keys)
        padding = (ids == 0).float()
        if not all(key in self._lower for key in keys):
            for key, row in zip(keys, self._network.lower(ids, padding), strict=True):
                self._lower[key] = row[: len(key)].half()
        lower = padded(self._lower[key] for key in keys).float()
        hints, targets = padded(e.hints for e in group), padded(e.targets for e in group)
        return Batch(lower, hints, padding, targets)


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


def _muon_step(parameter: Tensor, momentum: Tensor, rate: float) -> None:
    """Steps along the orthogonalized momentum. PyTorch's own Muon needs fast bfloat16."""
    with torch.no_grad():
        step = parameter.grad.lerp(momentum.lerp_(parameter.grad, 0.1), 0.9)
        is_tall = len(step) > len(step.T)
        step = (step.T if is_tall else step) / (step.norm() + 1e-12)
        for _ in range(5):
            gram = step @ step.T
            step = 3.4445 * step + (-4.775 * gram + 2.0315 * gram @ gram) @ step
        parameter *= 1 - rate * _DECAY
        parameter -= (step.T if is_tall else step) * (rate * 0.2 * max(step.shape) ** 0.5)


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
    return (
        f"loss {loss / marks:.3f}, role {role / marks:.1%}, committed or not {stance / marks:.1%}"
    )


def train(
    epochs: Iterable[Epoch], held_out: Sequence[Example], out: Path, resume: bool = False
) -> None:
    """Writes the adapter to `out` after each epoch. With `resume`, starts from the one there."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, network = random.Random(0), Network()
    sample = [
        torch.tensor(example.ids[:60]) for example in rng.sample(held_out, min(32, len(held_out)))
    ]
    network.standardize(pad_sequence(sample, True))
    if resume:
        network.resume(load_file(out))
    adapter = [tensor for name, tensor in network.trained.items() if name[0].isdigit()]
    head = [tensor for name, tensor in network.trained.items() if not name[0].isdigit()]
    momenta = [torch.zeros_like(tensor) for tensor in adapter]
    optimizer = torch.optim.AdamW(head, betas=(0.9, 0.98), fused=True)
    batches, steps, started = _Batches(network), 0, time.monotonic()

    def gradients(group: list[Example]) -> tuple[Tensor, ...]:
        batch = batches.of(group)
        loss = _loss(network.upper(batch.lower, batch.hints, batch.padding), batch.targets)
        return tuple(torch.autograd.grad(loss, adapter + head))

    with ThreadPoolExecutor(2) as pool:
        measured = list(pool.map(batches.of, _grouped(held_out, rng)))
        for number, epoch in enumerate(epochs, 1):
            groups = _grouped(epoch.examples, rng)
            for first in range(0, len(groups), _BATCHES_PER_STEP):
                steps, done = steps + 1, first / len(groups)
                level = epoch.opening + (epoch.closing - epoch.opening) * done
                level *= min(1, steps / _WARM_UP_STEPS)
                parts = pool.map(gradients, groups[first : first + _BATCHES_PER_STEP])
                for tensor, shares in zip(adapter + head, zip(*parts, strict=True), strict=True):
                    tensor.grad = sum(shares[1:], shares[0])
                torch.nn.utils.clip_grad_norm_(adapter + head, 1.0)
                optimizer.param_groups[0]["lr"] = _HEAD_RATE * level
                optimizer.step()
                list(pool.map(_muon_step, adapter, momenta, repeat(_ADAPTER_RATE * level)))
                if steps % 50 == 0:
                    minutes = (time.monotonic() - started) / 60
                    print(f"epoch {number}: {done:.0%} at {minutes:.1f} min", flush=True)
            save_file(network.adapter(), out)
            print(f"epoch {number}: held out: {_measure(network, measured, pool)}", flush=True)
