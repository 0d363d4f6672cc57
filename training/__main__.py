"""Trains the adapters in data/model. The tagger goes on from the shipped one."""

import argparse
import random
from pathlib import Path

from safetensors.torch import load_file

from crmrules.detect.model.hub import ENCODER
from crmrules.resources import bundled, cache_dir
from training import contradiction, corpus, kinds, matcher, mining, policies, scope, tagger
from training.network import Network

_SHIPPED = bundled("data", "model")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    add = parser.add_argument
    add("part", choices=["tagger", "matcher", "kinds", "contradiction", "scope"])
    add("--out", type=Path, default=_SHIPPED, help="the folder to write the adapter to")
    add("--epochs", type=float, default=1, help="passes over the conversations")
    add("--replay", type=float, default=0.25, help="the share of the single exchanges to learn")
    add("--focus", metavar="SET", nargs="+", default=(), help="folders to learn twice more")
    add("--hardest", type=float, default=1, help="learn only about the hardest such share")
    add("--rate", type=float, default=1e-3)
    add("--perturbation", type=float, default=0, help="size of the adversarial one, such as 0.3")
    add("--seed", type=int, default=0)
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--checkpoints", type=Path, default=cache_dir() / "training")
    add("--limit", type=int, help="use only so many cases of each sort, to try the set-up")
    return parser.parse_args()


def main() -> None:
    options = _options()
    rng = random.Random(options.seed)
    for folder in (options.out, options.checkpoints):
        folder.mkdir(parents=True, exist_ok=True)
    if options.part == "scope":
        scope.train(options.out / "scope.json", options.seed)
        return
    if options.part == "contradiction":
        businesses = list(policies.load("train"))[: options.limit]
        out = options.out / "contradiction.safetensors"
        contradiction.train(businesses, out, options.epochs, options.rate, options.seed)
        return
    cases, unseen_cases = (each[: options.limit] for each in corpus.load_cases())
    if options.part == "matcher":
        catalogues = [*matcher.catalogues_of(cases), *matcher.written_catalogues()][: options.limit]
        unseen = matcher.catalogues_of(unseen_cases)
        matcher.train(catalogues, unseen, options.out / "matcher.safetensors", epochs=2)
        return
    conversations, held_out = (each[: options.limit] for each in corpus.load_conversations())
    if options.part == "kinds":
        kinds.train(conversations, held_out, options.out / "kinds.safetensors", options.limit)
        return
    base = load_file(ENCODER.fetch("model.safetensors"))
    adapter = _SHIPPED / "tagger.safetensors"
    examples = corpus.mixed(
        conversations, cases, options.epochs, options.replay, rng, options.focus
    )
    tagger.train(
        Network(base, load_file(adapter), options.device),
        mining.hardest(examples, options.hardest, adapter, rng),
        [example for each in corpus.examples(held_out) for example in each],
        tagger.Recipe(options.rate, options.perturbation, options.seed, options.device),
        options.out / "tagger.safetensors",
        options.checkpoints,
    )


if __name__ == "__main__":
    main()
