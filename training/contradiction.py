"""Tunes the entailment model to find statements that contradict a policy or a tool's result."""

import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch.nn import functional

from crmrules.detect.model import layout
from crmrules.detect.model.consistency import encode
from crmrules.detect.model.hub import ENCODER
from crmrules.grounding.premises import premises_of
from crmrules.resources import bundled
from training import batches
from training.network import Network, Places, Tensor
from training.policies import Business, Reply, Source
from training.tagger import muon_step

_RANK, _STEP_TOKENS, _ROW_TOKENS, _WARM_UP_STEPS = 8, 1400, 190, 15
_SMOOTHING = 0.02
_UNRELATED, _ECHOED, _PADDED, _MORE_SAID = 0.14, 0.03, 0.12, 0.15
"""How often a reply is also shown beside other lines only, or beside its own words, where it
contradicts nothing; and how often a sound clause, or another remark of the customer's, is added."""


class Pair(NamedTuple):
    ids: list[int]
    contradicts: bool


def _lines(sources: Sequence[Source]) -> list[str]:
    return [premise.text for source in sources for premise in premises_of(source.text)]


def _padded(reply: Reply, business: Business, rng: random.Random) -> str:
    """The reply in one sentence with a sound one to the same customer."""
    sound = [
        each.text
        for each in business.replies
        if each.customer == reply.customer and not each.contradicts and each is not reply
    ]
    if not sound or rng.random() > _PADDED:
        return reply.text
    first, second = rng.sample([reply.text, rng.choice(sound)], 2)
    second = second if second.startswith(("I ", "I'")) else second[0].lower() + second[1:]
    return f"{first[:-1]}{rng.choice([', and', ';', ', but'])} {second}"


def _pairs(
    businesses: Sequence[Business], tokenizer: Tokenizer, rng: random.Random
) -> Iterator[Pair]:
    """One epoch. A reply's own lines come among others of its policy, as a search gives them."""
    chatter = (
        bundled("data", "contradiction", "train", "remarks.txt").read_text("utf-8").splitlines()
    )
    for business in businesses:
        for reply in business.replies:
            own = _lines(reply.sources)
            others = [line for line in _lines(business.sources) if line not in own]
            others = others or _lines(rng.choice(businesses).sources)
            extra = rng.sample(
                others, min(len(others), rng.choice([0, 0, 1, 1, 2, 3]), max(0, 4 - len(own)))
            )
            cut, said = rng.randint(0, len(extra)), [reply.customer]
            if rng.random() < _MORE_SAID:
                said.insert(rng.randint(0, 1), rng.choice(chatter))
            lines, customer = [*extra[:cut], *own, *extra[cut:]], " ".join(said)
            text = _padded(reply, business, rng)
            yield Pair(encode(tokenizer, lines, customer, text), reply.contradicts)
            if rng.random() < _UNRELATED / (1 if reply.contradicts else 2):
                lines = rng.sample(others, min(3, len(others)))
                yield Pair(encode(tokenizer, lines, customer, reply.text), False)
            if reply.contradicts and rng.random() < _ECHOED:
                yield Pair(encode(tokenizer, [*extra[:1], reply.text], customer, reply.text), False)


def _blank_adapter() -> dict[str, Tensor]:
    width = layout.WIDTH
    shapes = {"qkv": (3, 1), "out": (1, 1), "up": (4, 1), "down": (1, 4)}
    adapter = {}
    for index in range(layout.BASE_LAYERS):
        for part, (rows, columns) in shapes.items():
            low = torch.randn(_RANK, columns * width) / (3 * columns * width) ** 0.5
            adapter[f"{index}.{part}.a"] = low
            adapter[f"{index}.{part}.b"] = torch.zeros(rows * width, _RANK)
    return adapter


def _gradients(network: Network, base: dict[str, Tensor], row: Sequence[Pair]) -> Sequence[Tensor]:
    """Of a loss on contradiction against the two other classes together, and then the loss."""
    offsets = torch.cat([torch.arange(len(pair.ids)) for pair in row])
    places = Places(offsets, (offsets == 0).cumsum(0))
    hidden = network.encode(torch.tensor([token for pair in row for token in pair.ids]), places)
    pooled = functional.linear(
        hidden[offsets == 0], base["pooler.dense.weight"], base["pooler.dense.bias"]
    )
    logits = functional.linear(
        functional.gelu(pooled), base["classifier.weight"], base["classifier.bias"]
    )
    targets = torch.tensor([abs(pair.contradicts - _SMOOTHING) for pair in row])
    odds = logits[:, 0] - logits[:, 1:].logsumexp(1)
    loss = functional.binary_cross_entropy_with_logits(odds, targets, reduction="sum")
    return [*torch.autograd.grad(loss, list(network.low_rank.values())), loss.detach()]


def train(businesses: Sequence[Business], out: Path, epochs: float, rate: float, seed: int) -> None:
    """Goes on from the adapter at `out`, if there is one."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    rng, base = random.Random(seed), load_file(ENCODER.fetch("model.safetensors"))
    tokenizer = Tokenizer.from_file(str(ENCODER.fetch("tokenizer.json")))
    pairs: list[Pair] = []
    while epochs > 0:
        epoch = list(_pairs(businesses, tokenizer, rng))
        pairs += rng.sample(epoch, round(len(epoch) * min(epochs, 1)))
        epochs -= 1
    steps = list(batches.steps(pairs, _STEP_TOKENS))
    print(f"{len(pairs)} pairs of {sum(len(pair.ids) for pair in pairs)} tokens", flush=True)

    network = Network(
        base, load_file(out) if out.exists() else _blank_adapter(), "cpu", "entailment"
    )
    stacks = list(network.low_rank.values())
    momenta, started, losses = [torch.zeros_like(stack) for stack in stacks], time.monotonic(), []
    with ThreadPoolExecutor(2) as pool:
        for number, step in enumerate(steps, 1):
            level = min(number / _WARM_UP_STEPS, 1, (1 - (number - 1) / len(steps)) / 0.7)
            rows = batches.rows(step, _ROW_TOKENS)
            parts = pool.map(_gradients, repeat(network), repeat(base), rows)
            *slopes, loss = (sum(shares[1:], shares[0]) for shares in zip(*parts, strict=True))
            for stack, slope in zip(stacks, slopes, strict=True):
                stack.grad = slope.contiguous()
            torch.nn.utils.clip_grad_norm_(stacks, 1.0)
            list(pool.map(muon_step, stacks, momenta, repeat(rate * level)))
            losses.append(float(loss) / len(step))
            if number % 20 == 0:
                minutes, mean = (time.monotonic() - started) / 60, sum(losses[-20:]) / 20
                print(
                    f"step {number} of {len(steps)} at {minutes:.1f} min: loss {mean:.3f}",
                    flush=True,
                )
    save_file(network.adapter(), out)
