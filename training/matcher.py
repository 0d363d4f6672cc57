"""Trains the embedder's adapter to place a described capability near its catalogue name."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch.nn import functional

from crmrules.resources import bundled
from training.cases import Case
from training.embedder import AdaptedEmbedder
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


def _losses(embed: AdaptedEmbedder, catalogue: Catalogue) -> tuple[Tensor, Tensor]:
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
    rng, embed = random.Random(0), AdaptedEmbedder(_RANK)
    usable = [catalogue for catalogue in catalogues if catalogue.descriptions]
    learn = embed.learner(_RATE, epochs * len(usable))
    for epoch in range(epochs + 1):
        for catalogue in rng.sample(usable, len(usable)) if epoch else ():
            learn(_losses(embed, catalogue)[0])
        with torch.no_grad():
            losses, rights = zip(*(_losses(embed, each) for each in held_out), strict=True)
        print(
            f"matcher epoch {epoch}: held out: loss {torch.stack(losses).mean():.3f}, "
            f"right name {torch.cat(rights).float().mean():.1%}",
            flush=True,
        )
        embed.save(out)
