"""Rebuilds both adapters in data/model from the cases in data/wording/train."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from crmrules.resources import bundled
from training import matcher, tagger
from training.cases import Case
from training.examples import examples_of, load_cases

# For each epoch: the learning rate at its start and end, as shares of the peak, and the sets that
# join in it. Sets aimed at particular faults join as the rate falls.
_SCHEDULE = [
    (1.0, 1.0, ""),
    (1.0, 0.8, "services"),
    (0.8, 0.4, "lookalikes chat"),
    (0.4, 0.4, ""),
    (0.4, 0.0, "offices sites sly plain"),
]
_FINISHING = "direct-"
"""Sets with this prefix are kept for a last, short pass."""


def _epochs(cases: list[Case]) -> Iterator[tagger.Epoch]:
    for number, (opening, closing, _) in enumerate(_SCHEDULE, 1):
        waiting = {name for _, _, names in _SCHEDULE[number:] for name in names.split()}
        joined = [case for case in cases if case.folder not in waiting]
        joined = [case for case in joined if not case.folder.startswith(_FINISHING)]
        yield tagger.Epoch(examples_of(joined), opening, closing)


def _finishing(cases: list[Case]) -> list[Case]:
    """Competitors and features in direct wording, among a sample of the rest to keep it learned."""
    rng = random.Random(0)
    shares = {"competitor": 0.5, "feature": 0.3}
    return [
        case
        for case in cases
        if case.folder.startswith((_FINISHING, "plain", "chat"))
        or rng.random() < shares.get(case.field, 0.15)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--only", choices=["matcher", "tagger", "finish"])
    parser.add_argument("--out", type=Path, default=bundled("data", "model"))
    parser.add_argument("--limit", type=int, help="train on this many cases, to try the set-up")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    cases, held_out = load_cases()
    if options.limit:
        cases = random.Random(0).sample(cases, min(options.limit, len(cases)))

    if options.only in (None, "matcher"):
        catalogues = [*matcher.catalogues_of(cases), *matcher.written_catalogues()][: options.limit]
        unseen = matcher.catalogues_of(held_out)
        matcher.train(catalogues, unseen, options.out / "matcher.safetensors", epochs=2)
    out, measured = options.out / "tagger.safetensors", examples_of(held_out[: options.limit])
    if options.only in (None, "tagger"):
        tagger.train(_epochs(cases), measured, out)
    if options.only != "matcher":
        last = tagger.Epoch(examples_of(_finishing(cases)), 0.25, 0.0)
        tagger.train([last], measured, out, resume=True)


if __name__ == "__main__":
    main()
