"""Trains the embedder's adapter to place a span near the examples of the claim that it makes."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from crmrules.detect.model.kinds import encode
from crmrules.types.wording import Wording
from training.conversations import Conversation
from training.embedder import AdaptedEmbedder
from training.kind_examples import Group, Labelled, augmented, groups_of, spans_of, written_groups
from training.network import Tensor

_RANK, _RATE, _EPOCHS = 16, 1.5e-3, 4
_SHARPNESS, _NO_MATCH = 16.0, 0.5
_GROUPS, _STRANGERS, _BUCKET = 2, 1, 16
"""A step learns from so many groups, and from so many conversations that declare no claims."""


def _vectors(embed: AdaptedEmbedder, wordings: Sequence[Wording]) -> Tensor:
    """Each sentence is read once, beside others of about its length."""
    texts = dict.fromkeys((each.sentence, each.context) for each in wordings)
    encoded = {text: encode(embed.tokenizer, *text) for text in texts}
    order = sorted(encoded, key=lambda text: len(encoded[text].ids))
    tokens: dict[tuple[str, str], Tensor] = {}
    for at in range(0, len(order), _BUCKET):
        bucket = order[at : at + _BUCKET]
        tokens.update(zip(bucket, embed.tokens([encoded[t].ids for t in bucket]), strict=True))
    pooled = []
    for sentence, span, context in wordings:
        weights = torch.from_numpy(encoded[sentence, context].weights(*span).astype(np.float32))
        pooled.append(weights @ tokens[sentence, context][: len(weights)])
    return functional.normalize(torch.stack(pooled))


def _scores(
    embed: AdaptedEmbedder, examples: dict[str, list[str]], spans: Sequence[Labelled]
) -> tuple[Tensor, Tensor, Tensor]:
    """Each span's similarity to each kind, whether it makes that claim, and whether that counts."""
    whole = [Wording(text, (0, len(text))) for texts in examples.values() for text in texts]
    vectors = _vectors(embed, [*whole, *(span.wording for span in spans)])
    ours, columns = vectors[len(whole) :], []
    for own in vectors[: len(whole)].split([len(texts) for texts in examples.values()]):
        centre = functional.normalize(own.sum(0), dim=0)
        columns.append(((ours @ own.T).amax(1) + ours @ centre) / 2)
    right = [[name in span.kinds for name in examples] for span in spans]
    known = [
        [name not in unknown and wording.sentence not in texts for name, texts in examples.items()]
        for wording, _, unknown in spans
    ]
    return torch.stack(columns, 1), torch.tensor(right), torch.tensor(known)


def _loss(scores: Tensor, right: Tensor, known: Tensor) -> Tensor:
    """A span must be nearer than `_NO_MATCH` to its own kind, and farther from every other."""
    logits = (scores - _NO_MATCH) * _SHARPNESS
    missed = functional.softplus(-logits)[right & known].sum()
    wrong = functional.pad(logits.masked_fill(right | ~known, -100), (0, 1)).logsumexp(1).sum()
    return (missed + wrong) / len(scores)


def _report(embed: AdaptedEmbedder, groups: Sequence[Group]) -> str:
    with torch.no_grad():
        scored = [_scores(embed, group.examples, group.spans) for group in groups]
    own = torch.cat([scores[right & known] for scores, right, known in scored])
    other = torch.cat([scores[~right & known] for scores, right, known in scored])
    bar = other.quantile(0.98)
    loss = torch.stack([_loss(*each) for each in scored]).mean()
    return f"loss {loss:.3f}, {(own > bar).float().mean():.1%} found at 2% false ({bar:.2f})"


def _drawn(groups: Sequence[Group], unseen: set[str], rng: random.Random) -> dict[str, list[str]]:
    """One to three examples of each kind, as a ruleset would give them."""
    return {
        name: rng.sample(texts, min(len(texts), rng.choice((1, 2, 3, 3, 3))))
        for group in groups
        for name, texts in group.examples.items()
        if name not in unseen
    }


def train(
    conversations: Sequence[Conversation],
    held_out: Sequence[Conversation],
    out: Path,
    limit: int | None = None,
) -> None:
    """A kind that a held-out company declares is not learned from any other company either."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, embed = random.Random(0), AdaptedEmbedder(_RANK)
    groups, tests = [*groups_of(conversations), *written_groups()], list(groups_of(held_out))
    groups, unseen = groups[:limit], {name for group in tests for name in group.examples}
    others = [each for each in conversations if "terms" not in each.company.labels]
    starts = range(0, len(groups), _GROUPS)
    learn = embed.learner(_RATE, _EPOCHS * len(starts))
    for epoch in range(_EPOCHS + 1):
        rng.shuffle(groups)
        for at in starts if epoch else ():
            batch = groups[at : at + _GROUPS]
            examples = _drawn(batch, unseen, rng)
            drawn = (span for group in batch for span in augmented(group, rng))
            spans = [span for span in drawn if not span.kinds & unseen]
            # Such a conversation is not marked for these kinds, but seldom makes one by chance.
            strangers = [span for each in rng.sample(others, _STRANGERS) for span in spans_of(each)]
            learn(_loss(*_scores(embed, examples, spans + strangers[:12])))
        print(f"kinds epoch {epoch}: held out: {_report(embed, tests)}", flush=True)
        embed.save(out)
