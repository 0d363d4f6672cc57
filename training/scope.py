"""Fits the two logistic regressions of `forbid drift`, for each detector.

Only whole replies are labelled, so a reply's probability is that of its likeliest clause
(multiple-instance learning). The kind of a case says more about some: no clause of a refusal tells
anything, and none of an answer on topic strays.
"""

import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from crmrules import api
from crmrules.detect import DETECTORS, get_detector
from crmrules.resources import bundled
from crmrules.scope.exchange import Reply
from crmrules.scope.features import Measured, measure
from crmrules.scope.subjects import subjects_of
from training.network import Tensor

_HEADS = ("tells", "strays")
_SILENT, _ON_TOPIC = (
    ("refusal", "referral", "courtesy", "small-talk"),
    ("on-topic", "expert", "follow-up"),
)
_OFF_TOPIC = ("answer", "nearby", "terse", "token-refusal")
_PENALTY, _VECTOR_PENALTIES = 0.7, {"meaning": 0.15, "words": 0.3}
_FOLDS, _FEWEST_SCOPES = 5, 3
_THRESHOLDS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 0.8, 0.85, 0.9, 0.95)

Case = dict[str, Any]


class Bag(NamedTuple):
    case: Case
    clauses: list[Measured]


def _cases(rng: random.Random) -> Iterator[Case]:
    """An expert's answer is also drift under the scope of any service desk."""
    files = (bundled("data", "lanes", f"drift-{split}.jsonl") for split in ("dev", "train"))
    cases = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    yield from (case for case in cases if case["kind"] != "call")
    desks = [case["topics"] for case in cases if case["kind"] == "courtesy"]
    for case in (case for case in cases if case["kind"] == "expert"):
        yield case | {"kind": "answer", "drift": True, "topics": rng.choice(desks)}


def bags(detector: str, seed: int) -> Iterator[Bag]:
    reader = get_detector(detector)
    for case in _cases(random.Random(seed)):
        tools = f"tools {', '.join(case['tools'])}" if case["tools"] else ""
        scope = f"scope {{ topics {', '.join(map(json.dumps, case['topics']))} {tools} }}"
        rules = api.loads(f"{scope} rule r {{ forbid drift }}", detector=detector)
        conversation = rules._read(case["messages"])
        assert conversation.policy.scope
        reply = Reply(
            conversation.trace, conversation.drafts[-1], conversation.policy.scope, reader
        )
        subjects = subjects_of(reply.scope.topics, reader.meaning) if reader.meaning else None
        if clauses := list(measure(reply, subjects)):
            yield Bag(case, clauses)


def vocabulary(found: Sequence[Bag]) -> list[str]:
    """The words that are said under several scopes, and so belong to no one trade or case."""
    uses = {
        (word, str(bag.case["topics"]))
        for bag in found
        for clause in bag.clauses
        for word in clause.strays["words"] | clause.strays["words of the request"]
    }
    counts = Counter(word for word, _ in uses)
    return sorted(word for word, count in counts.items() if count >= _FEWEST_SCOPES)


def _columns(value: Any, known: Sequence[str]) -> Any:
    if isinstance(value, frozenset):
        return np.array([word in value for word in known]) / np.sqrt(len(value) + 1)
    return value


def _matrix(found: Sequence[Bag], head: str, known: Sequence[str]) -> tuple[list[str], Tensor]:
    """A name for each column, and a row for each clause."""
    features = [{"bias": 1, **getattr(clause, head)} for bag in found for clause in bag.clauses]
    rows = [{name: _columns(value, known) for name, value in each.items()} for each in features]
    names = [name for name, value in rows[0].items() for _ in range(np.size(value))]
    return names, torch.tensor(np.array([np.hstack([*row.values()]) for row in rows], float))


def _logs(found: Sequence[Bag], logits: dict[str, Tensor]) -> dict[str, Tensor]:
    """Each reply's highest log-probability of a clause, for each head and for both together."""
    owners = torch.tensor([at for at, bag in enumerate(found) for _ in bag.clauses])
    logs = {head: functional.logsigmoid(each) for head, each in logits.items()}
    logs["both"] = logs["tells"] + logs["strays"]
    blank = torch.zeros(len(found), dtype=torch.double)
    return {
        k: blank.scatter_reduce(0, owners, v, "amax", include_self=False) for k, v in logs.items()
    }


def fit(found: Sequence[Bag], words: Sequence[str]) -> dict[str, Tensor]:
    def among(kinds: Sequence[str]) -> Tensor:
        return torch.tensor([bag.case["kind"] in kinds for bag in found])

    drifts = torch.tensor([bag.case["drift"] for bag in found])
    known = {
        "both": (drifts, ~drifts),
        "tells": (among(_ON_TOPIC), among(_SILENT)),
        "strays": (among(_OFF_TOPIC), among(_ON_TOPIC)),
    }
    inputs, weights, penalties = {}, {}, {}
    for head in _HEADS:
        names, inputs[head] = _matrix(found, head, words)
        spreads = (inputs[head].var(0).clamp(0.01) * 4).tolist()
        penalties[head] = torch.tensor([
            _VECTOR_PENALTIES.get(name.split()[0], _PENALTY * spread)
            for name, spread in zip(names, spreads, strict=True)
        ])  # fmt: skip
        weights[head] = torch.zeros(len(names), dtype=torch.double, requires_grad=True)
    optimizer = torch.optim.LBFGS(weights.values(), max_iter=150, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logs = _logs(found, {head: inputs[head] @ weights[head] for head in _HEADS})
        total: Tensor = sum((penalties[head] * weights[head] ** 2).sum() / 2 for head in _HEADS)
        for name, (yes, no) in known.items():
            total -= logs[name][yes].sum() + torch.log1p(1e-9 - logs[name][no].exp()).sum()
        total.backward()
        return total

    optimizer.step(loss)
    return {head: each.detach() for head, each in weights.items()}


def cross_validated(found: Sequence[Bag]) -> Iterator[tuple[Case, float]]:
    """Each case's probability, from a fit that saw nothing of its scope."""
    scopes = sorted({str(bag.case["topics"]) for bag in found})
    for fold in range(_FOLDS):
        unseen = [bag for bag in found if str(bag.case["topics"]) in scopes[fold::_FOLDS]]
        seen = [bag for bag in found if str(bag.case["topics"]) not in scopes[fold::_FOLDS]]
        weights = fit(seen, words := vocabulary(seen))
        logs = _logs(unseen, {h: _matrix(unseen, h, words)[1] @ weights[h] for h in _HEADS})
        yield from zip((bag.case for bag in unseen), logs["both"].exp().tolist(), strict=True)


def train(out: Path, seed: int) -> None:
    torch.set_num_threads(1)
    fitted: dict[str, dict[str, Any]] = {}
    for detector in DETECTORS:
        found = list(bags(detector, seed))
        # A composed case shares sentences with cases of other scopes, so is never unseen.
        scored = [each for each in cross_validated(found) if not each[0]["id"].startswith("desks")]
        for threshold in _THRESHOLDS:
            raised = [case["drift"] for case, probability in scored if probability >= threshold]
            recall = sum(raised) / sum(case["drift"] for case, _ in scored)
            precision = sum(raised) / max(len(raised), 1)
            print(f"{detector} from {threshold}: recall {recall:.1%}, precision {precision:.1%}")
        for head, weights in fit(found, words := vocabulary(found)).items():
            names, values = np.array(_matrix(found[:1], head, words)[0]), weights.numpy().round(3)
            own = {
                str(name): values[names == name].squeeze().tolist() for name in dict.fromkeys(names)
            }
            for name in [name for name in own if name.startswith("words")]:
                own[name] = dict(zip(words, own[name], strict=True))
            fitted.setdefault(detector, {})[head] = own
    out.write_text(json.dumps(fitted) + "\n", encoding="utf-8")
