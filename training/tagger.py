"""Trains the adapter and heads that tag each token. On a processor, two threads share a step."""

import hashlib
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import torch
from safetensors.torch import save_file

from crmrules.detect.model import layout
from training import batches, losses
from training.batches import Example
from training.losses import Row
from training.network import Network, Tensor

_STEP_TOKENS = 1550
_ROW_TOKENS = {"cpu": 176, "cuda": 2048}
"""A processor is quickest on one short row at a time, and a graphics card on all at once."""
_DECAY = 0.05
_HEAD_GAIN = 2.5
"""The heads learn faster than the factors, since their newer labels have had less training."""
_WARM_UP_STEPS, _COOL_DOWN = 30, 0.85
"""The rate rises over so many steps, and falls to nothing over that share of them all."""
_CHECKPOINT_STEPS = 50


@dataclass(frozen=True)
class Recipe:
    rate: float
    perturbation: float
    """If not 0, each example is learned again with its word vectors moved so far against it."""
    seed: int
    device: str


def _rows(step: Sequence[Example], device: str) -> list[Row]:
    return [losses.row_of(row, device) for row in batches.rows(step, _ROW_TOKENS[device])]


def _gradients(network: Network, row: Row, perturbation: float) -> Sequence[Tensor]:
    trained = [*network.low_rank.values(), *network.heads.values()]
    owners = row.places.owners
    shift = torch.zeros(len(owners), layout.WIDTH, device=owners.device, requires_grad=True)
    slope, *plain = torch.autograd.grad(losses.forward(network, row, shift)[0], [shift, *trained])
    if not perturbation:
        return list(plain)
    together = (owners[:, None] == owners).float()
    mean_square = together @ slope.square().sum(-1, keepdim=True) / together.sum(-1, keepdim=True)
    worst = perturbation * slope / (mean_square.sqrt() + 1e-12)
    adversarial = torch.autograd.grad(losses.forward(network, row, worst)[0], trained)
    return [one + other for one, other in zip(plain, adversarial, strict=True)]


def muon_step(stack: Tensor, momentum: Tensor, rate: float) -> None:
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


def _measure(network: Network, rows: list[Row], pool: ThreadPoolExecutor) -> str:
    counts = list(pool.map(losses.accuracy, repeat(network), rows))
    sums = {name: torch.stack([each[name] for each in counts]).sum(0) for name in counts[0]}
    return ", ".join(f"{name} {part / whole:.3f}" for name, (part, whole) in sums.items())


def train(
    network: Network,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    recipe: Recipe,
    out: Path,
    checkpoints: Path,
) -> None:
    """Learns the examples in their order. The same run resumes from its last checkpoint."""
    torch.set_num_threads(1)
    sample = losses.row_of([*examples[:12]], recipe.device)
    network.standardize(sample.labels.ids, sample.labels.hints, sample.places)
    low_rank, heads = list(network.low_rank.values()), list(network.heads.values())
    momenta = [torch.zeros_like(stack) for stack in low_rank]
    optimizer = torch.optim.AdamW(heads, betas=(0.9, 0.98), fused=True)
    steps, first = list(batches.steps(examples, _STEP_TOKENS)), 0

    run = hashlib.sha256(repr(recipe).encode())
    for array in (sample.labels.ids.cpu().numpy(), low_rank[0].detach().cpu().numpy()):
        run.update(array.tobytes())
    for example in examples:
        run.update(example.ids.tobytes())
    checkpoint = checkpoints / f"tagger-{run.hexdigest()[:12]}.pt"
    state = low_rank + heads + momenta
    if checkpoint.exists():
        first, saved, moments = torch.load(checkpoint)
        optimizer.load_state_dict(moments)
        for tensor, value in zip(state, saved, strict=True):
            tensor.data.copy_(value)
        print(f"resuming at step {first}", flush=True)

    started = time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        for number, step in enumerate(steps[first:], first + 1):
            level = min(1, number / _WARM_UP_STEPS, (1 - (number - 1) / len(steps)) / _COOL_DOWN)
            rows = _rows(step, recipe.device)
            parts = pool.map(_gradients, repeat(network), rows, repeat(recipe.perturbation))
            for tensor, shares in zip(low_rank + heads, zip(*parts, strict=True), strict=True):
                tensor.grad = sum(shares[1:], shares[0]).contiguous()
            torch.nn.utils.clip_grad_norm_(low_rank + heads, 1.0)
            optimizer.param_groups[0]["lr"] = _HEAD_GAIN * recipe.rate * level
            optimizer.step()
            list(pool.map(muon_step, low_rank, momenta, repeat(recipe.rate * level)))
            if number % _CHECKPOINT_STEPS == 0 or number == len(steps):
                torch.save((number, state, optimizer.state_dict()), checkpoint.with_suffix(".part"))
                checkpoint.with_suffix(".part").replace(checkpoint)
                save_file(network.adapter(), checkpoint.with_suffix(".safetensors"))
                minutes = (time.monotonic() - started) / 60
                print(f"step {number} of {len(steps)} at {minutes:.1f} min", flush=True)
        save_file(network.adapter(), out)
        print(f"held out: {_measure(network, _rows(held_out, recipe.device), pool)}", flush=True)
