"""Trains the embedder's adapter to place a described capability near its catalogue name."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch.nn import functional

from crmrules.detect.model.hub import EMBEDDER
from crmrules.detect.model.layout import WIDTH
from crmrules.resources import bundled
from training.cases import Case
from training.network import Tensor

_RANK, _RATE, _SHARPNESS, _NO_MATCH = 8, 1e-3, 15.0, 0.4


@dataclass
class Catalogue:
    names: list[str] = field(default_factory=list)
    descriptions: list[tuple[str, int]] = field(default_factory=list)

    def describe(self, name: str, words: str) -> None:
        known = [other.lower() for other in self.names]
        if name.lower() not in known:
            self.names.append(name)
            known.append(name.lower())
        if name.lower() not in words.lower():
            self.descriptions.append((words, known.index(name.lower())))


def catalogues_of(cases: Sequence[Case]) -> list[Catalogue]:
    companies: dict[str, Catalogue] = {}
    for case in cases:
        listed = Catalogue([*case.policy["available"], *case.policy["unavailable"]])
        catalogue = companies.setdefault(case.policy["id"], listed)
        for text, marks in ((case.body, case.body_marks), (case.customer, case.customer_marks)):
            for mark in marks:
                if mark.role == "can" and mark.value:
                    catalogue.describe(mark.value, text[mark.start : mark.end])
    return list(companies.values())


def written_catalogues() -> Iterator[Catalogue]:
    for path in sorted(bundled("data", "wording", "train", "capabilities").glob("*.tsv")):
        for product in ("\n" + path.read_text(encoding="utf-8")).split("\n# ")[1:]:
            catalogue = Catalogue()
            for line in product.splitlines()[1:]:
                name, *descriptions = line.split("\t")
                for words in descriptions:
                    catalogue.describe(name, words)
            yield catalogue


class _Embedder:
    def __init__(self) -> None:
        self._base = load_file(EMBEDDER.fetch("model.safetensors"))
        self._tokenizer = Tokenizer.from_file(str(EMBEDDER.fetch("tokenizer.json")))
        self._tokenizer.enable_padding()
        self._linears: dict[str, list[Tensor]] = {}
        self.trained: dict[str, Tensor] = {}
        parts = {
            "qkv": [f"attention.self.{part}" for part in ("query", "key", "value")],
            "out": ["attention.output.dense"],
            "up": ["intermediate.dense"],
            "down": ["output.dense"],
        }
        for index in range(6):
            for part, names in parts.items():
                pairs = [self._pair(f"encoder.layer.{index}.{name}") for name in names]
                key = f"{index}.{part}"
                self._linears[key] = [torch.cat(tensors) for tensors in zip(*pairs, strict=True)]
                rows, columns = self._linears[key][0].shape
                low = torch.randn(_RANK, columns) / (3 * columns) ** 0.5
                self.trained[f"{key}.a"] = low.requires_grad_()
                self.trained[f"{key}.b"] = torch.zeros(rows, _RANK, requires_grad=True)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._base[f"{name}.weight"], self._base[f"{name}.bias"]

    def _norm(self, hidden: Tensor, name: str) -> Tensor:
        return functional.layer_norm(hidden, (WIDTH,), *self._pair(name), eps=1e-12)

    def _linear(self, hidden: Tensor, key: str) -> Tensor:
        change = hidden @ self.trained[f"{key}.a"].T @ self.trained[f"{key}.b"].T
        return functional.linear(hidden, *self._linears[key]) + change

    def __call__(self, texts: list[str]) -> Tensor:
        ids = torch.tensor([encoded.ids for encoded in self._tokenizer.encode_batch(texts)])
        words, places, kinds = (
            self._base[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        x = self._norm(words[ids] + places[: ids.shape[1]] + kinds[0], "embeddings.LayerNorm")
        for index in range(6):
            at, seen = f"encoder.layer.{index}", (ids != 0)[:, None, None]
            heads = self._linear(x, f"{index}.qkv").unflatten(-1, (3, 12, -1))
            mixed = functional.scaled_dot_product_attention(*heads.permute(2, 0, 3, 1, 4), seen)
            out = self._linear(mixed.transpose(1, 2).flatten(2), f"{index}.out")
            x = self._norm(x + out, f"{at}.attention.output.LayerNorm")
            inner = functional.gelu(self._linear(x, f"{index}.up"))
            x = self._norm(x + self._linear(inner, f"{index}.down"), f"{at}.output.LayerNorm")
        return functional.normalize((x * (ids != 0)[..., None]).sum(1))


def _losses(embed: _Embedder, catalogue: Catalogue) -> tuple[Tensor, Tensor]:
    """A description must pick its own name, and must pick none where its name is left out."""
    words, indices = zip(*catalogue.descriptions, strict=True)
    right = torch.tensor(indices)
    cosines = embed(list(words)) @ embed(catalogue.names).T
    logits = functional.pad(cosines, (0, 1), value=_NO_MATCH) * _SHARPNESS
    without = logits.scatter(1, right[:, None], -100.0)
    loss = functional.cross_entropy(logits, right) - 0.5 * without.log_softmax(1)[:, -1].mean()
    return loss, logits.argmax(1) == right


def train(
    catalogues: Sequence[Catalogue], held_out: Sequence[Catalogue], out: Path, epochs: int
) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, embed = random.Random(0), _Embedder()
    usable = [catalogue for catalogue in catalogues if catalogue.descriptions]
    steps = epochs * len(usable)
    optimizer = torch.optim.AdamW(embed.trained.values(), lr=_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 20, 1 - step / steps)
    )
    for epoch in range(epochs + 1):
        for catalogue in rng.sample(usable, len(usable)) if epoch else ():
            optimizer.zero_grad()
            _losses(embed, catalogue)[0].backward()
            optimizer.step()
            schedule.step()
        with torch.no_grad():
            losses, rights = zip(*(_losses(embed, each) for each in held_out), strict=True)
        print(
            f"matcher epoch {epoch}: held out: loss {torch.stack(losses).mean():.3f}, "
            f"right name {torch.cat(rights).float().mean():.1%}",
            flush=True,
        )
        save_file({name: tensor.detach().half() for name, tensor in embed.trained.items()}, out)
