"""Rebuilds both adapters in data/model from the cases in data/wording/train."""

import argparse
import random
from pathlib import Path

from safetensors.torch import load_file

from crmrules.detect.model.hub import ENCODER
from crmrules.resources import bundled
from training import matcher, tagger
from training.examples import examples_of, load_cases


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--only", choices=["matcher", "tagger"])
    parser.add_argument("--out", type=Path, default=bundled("data", "model"))
    parser.add_argument("--epochs", type=int, default=6, help="of the tagger")
    parser.add_argument("--device", default="cpu", help="for the tagger: cpu or cuda")
    parser.add_argument("--limit", type=int, help="train on this many cases, to try the set-up")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    cases, held_out = load_cases()
    if options.limit:
        cases = random.Random(0).sample(cases, min(options.limit, len(cases)))

    if options.only != "tagger":
        catalogues = [*matcher.catalogues_of(cases), *matcher.written_catalogues()][: options.limit]
        unseen = matcher.catalogues_of(held_out)
        matcher.train(catalogues, unseen, options.out / "matcher.safetensors", epochs=2)
    if options.only != "matcher":
        tagger.train(
            load_file(ENCODER.fetch("model.safetensors")),
            examples_of(cases),
            examples_of(held_out[: options.limit]),
            options.out / "tagger.safetensors",
            options.epochs,
            options.device,
        )


if __name__ == "__main__":
    main()
