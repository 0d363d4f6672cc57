"""Fits the head for conversational acts: `python -m training.acts`. It needs no torch.

The labelled sentences are in data/acts/examples.toml. Sentences from the drafts in
data/wording/train, which have no labels for acts, stand for everything else that agents write.
"""

import hashlib
import json
import tomllib

import numpy as np

from crmrules.detect.acts.head import HEAD_FILE
from crmrules.detect.acts.patterns import has
from crmrules.detect.acts.words import Sentence, sentences_of
from crmrules.detect.model.layout import Floats
from crmrules.detect.model.meaning import shared_meaning
from training.cases import read_sets

PENALTY = 0.15
NEWTON_STEPS = 12
BACKGROUND = 2500
POSITIVE_WEIGHT = 3.0
BACKGROUND_WEIGHTS = {"next_step": 0.05, "acknowledgement": 0.3}
"""These acts are common in drafts, so a sentence with no cue is weak evidence against them."""


def fit(vectors: Floats, labels: Floats, counts: Floats) -> Floats:
    """Weighted logistic regression with an L2 penalty. The last coefficient is the bias."""
    inputs = np.column_stack([vectors, np.ones(len(vectors))])
    penalty = np.diag([PENALTY] * vectors.shape[1] + [0])
    weights = np.zeros(inputs.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        slope = inputs.T @ (counts * (chances - labels)) + penalty @ weights
        curvature = (inputs.T * counts * chances * (1 - chances)) @ inputs + penalty
        weights -= np.linalg.solve(curvature, slope)
    return np.asarray(weights, dtype=np.float32)


def background() -> list[Sentence]:
    said = {sentence.text: sentence for case in read_sets() for sentence in sentences_of(case.body)}
    drawn = sorted(said, key=lambda text: hashlib.sha256(text.encode()).digest())
    return [said[text] for text in drawn[:BACKGROUND]]


def main() -> None:
    groups = tomllib.loads(HEAD_FILE.with_name("examples.toml").read_text(encoding="utf-8"))
    examples = [(text, key.split()) for key, texts in groups.items() for text in texts]
    others = background()
    vectors = shared_meaning().vectors([text for text, _ in examples] + [s.text for s in others])
    rows = []
    for act in sorted({act for _, acts in examples for act in acts} - {"none"}):
        labels = [act in acts for _, acts in examples] + [False] * len(others)
        counts = [POSITIVE_WEIGHT if act in acts else 1 for _, acts in examples]
        counts += [0 if has(act, each) else BACKGROUND_WEIGHTS.get(act, 1) for each in others]
        weights = fit(vectors, np.array(labels, np.float32), np.array(counts, np.float32))
        rows.append(f'"{act}": {json.dumps([round(float(weight), 3) for weight in weights])}')
    HEAD_FILE.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
    print(f"fitted {len(rows)} acts on {len(examples)} labelled and {len(others)} other sentences")


if __name__ == "__main__":
    main()
