"""Trains the adapter and head that tag each token. On a processor, two threads share a step."""

import random
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from crmrules.detect.model import layout
from training import batches
from training.batches import Example
from training.network import Batch, Network, Tensor

_STEP_TOKENS, _ROW_TOKENS = 1550, 160
_ADAPTER_RATE, _HEAD_RATE, _DECAY = 1.5e-3, 1e-3, 0.1
_WARM_UP_STEPS, _COOL_DOWN = 60, 0.7
"""The rate rises over so many steps, and falls to nothing over that share of them all."""
_DROPOUT = 0.1
_NUDGE = 0.3
"""How far a word's vector is moved, on average, when each example is learned a second time."""
_ROLES, _STANCES = len(layout.ROLES), len(layout.STANCES)


def _batch(rows: list[list[Example]], device: str) -> Batch:
    def joined(row: list[Example]) -> list[Tensor]:
        owners = [np.full(len(example.ids), at) for at, example in enumerate(row, 1)]
        ids, hints, targets = zip(*row, strict=True)
        return [torch.from_numpy(np.concatenate(part)) for part in (ids, owners, hints, targets)]

    parts = zip(*map(joined, rows), strict=True)
    return Batch(*(pad_sequence(list(part), True).to(device) for part in parts))


def _batches(step: Sequence[Example], device: str) -> list[Batch]:
    """A processor is quickest on one short row at a time, and a graphics card on all at once."""
    if device == "cpu":
        return [_batch([row], device) for row in batches.rows(step, _ROW_TOKENS)]
    return [_batch(batches.rows(step, 2 * _ROW_TOKENS), device)]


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


def _worst_nudge(slope: Tensor, batch: Batch) -> Tensor:
    """The small move of each example's word vectors that raises its loss the most."""
    together = (batch.owners[:, :, None] == batch.owners[:, None, :]).float()
    mean_square = together @ slope.square().sum(-1, keepdim=True) / together.sum(-1, keepdim=True)
    return _NUDGE * slope / (mean_square.sqrt() + 1e-12)


def _muon_step(stack: Tensor, momentum: Tensor, rate: float) -> None:
    """Steps along the orthogonalized momentum. PyTorch's own Muon needs fast bfloat16."""
    with torch.no_grad():
        step = stack.grad.lerp(momentum.lerp_(stack.grad, 0.1), 0.9)
        is_tall = step.shape[1] > step.shape[2]
        step = (step.mT if is_tall else step) / (step.norm(dim=(1, 2), keepdim=True) + 1e-12)
        for _ in range(5):
            gram = step @ step.mT
            step = 3.4445 * step + (-4.775 * gram + 2.0315 * gram @ gram) @ step
        stack *= 1 - rate * _DECAY
        stack -= (step.mT if is_tall else step) * (rate * 0.2 * step.shape[2] ** 0.5)


def _measure(network: Network, measured: list[Batch], pool: ThreadPoolExecutor) -> str:
    def one(batch: Batch) -> Tensor:
        with torch.no_grad():
            logits = network.logits(batch)
        role, stance, _, _, weight = batch.targets.unbind(-1)
        right_role = logits[..., :_ROLES].argmax(-1) == role
        right_stance = (logits[..., _ROLES:-1].softmax(-1)[..., 0] > 0.5) == (stance == 0)
        rights = [(right * weight).sum() for right in (right_role, right_stance)]
        return torch.stack([_loss(logits, batch.targets), *rights, weight.sum()])

    loss, role, stance, marks = torch.stack(list(pool.map(one, measured))).sum(0).tolist()
    return (
        f"loss {loss / marks:.3f}, role {role / marks:.1%}, committed or not {stance / marks:.1%}"
    )


def train(
    base: dict[str, Tensor],
    examples: Sequence[Example],
    held_out: Sequence[Example],
    out: Path,
    epochs: int,
    device: str,
) -> None:
    """Writes the adapter to `out` after each epoch."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, network = random.Random(0), Network(base, device)
    network.standardize(_batch(batches.rows(examples[:: 1 + len(examples) // 40], 320), device))
    low_rank, head = list(network.low_rank.values()), list(network.head.values())
    momenta = [torch.zeros_like(stack) for stack in low_rank]
    optimizer = torch.optim.AdamW(head, betas=(0.9, 0.98), fused=True)
    measured, taken, started = _batches(held_out, device), 0, time.monotonic()

    def gradients(batch: Batch) -> list[Tensor]:
        nudge = torch.zeros(*batch.ids.shape, layout.WIDTH, device=device, requires_grad=True)
        loss = _loss(network.logits(batch, nudge, _DROPOUT), batch.targets)
        slope, *plain = torch.autograd.grad(loss, [nudge, *low_rank, *head])
        loss = _loss(network.logits(batch, _worst_nudge(slope, batch), _DROPOUT), batch.targets)
        nudged = torch.autograd.grad(loss, low_rank + head)
        return [one + other for one, other in zip(plain, nudged, strict=True)]

    with ThreadPoolExecutor(2) as pool:
        for epoch in range(epochs):
            steps = list(batches.steps(rng.sample(examples, len(examples)), _STEP_TOKENS))
            for number, step in enumerate(steps):
                taken, done = taken + 1, (epoch + number / len(steps)) / epochs
                level = min(1, taken / _WARM_UP_STEPS, (1 - done) / _COOL_DOWN)
                parts = pool.map(gradients, _batches(step, device))
                for tensor, shares in zip(low_rank + head, zip(*parts, strict=True), strict=True):
                    tensor.grad = sum(shares[1:], shares[0]).contiguous()
                torch.nn.utils.clip_grad_norm_(low_rank + head, 1.0)
                optimizer.param_groups[0]["lr"] = _HEAD_RATE * level
                optimizer.step()
                list(pool.map(_muon_step, low_rank, momenta, repeat(_ADAPTER_RATE * level)))
                if taken % 50 == 0:
                    print(f"{done:.1%} at {(time.monotonic() - started) / 60:.1f} min", flush=True)
            save_file(network.adapter(), out)
            print(f"epoch {epoch + 1}: held out: {_measure(network, measured, pool)}", flush=True)
