"""Fits the head for conversational acts: `python -m training.acts`. It needs no torch."""

import json
import tomllib

import numpy as np

from crmrules.detect.acts.head import HEAD_FILE
from crmrules.detect.model.layout import Floats
from crmrules.detect.model.meaning import shared_meaning

PENALTY = 0.02
NEWTON_STEPS = 12


def fit(vectors: Floats, labels: Floats) -> Floats:
    """Logistic regression with an L2 penalty, by Newton's method. The last weight is the bias."""
    inputs = np.column_stack([vectors, np.ones(len(vectors))])
    penalty = np.diag([PENALTY] * vectors.shape[1] + [0])
    weights = np.zeros(inputs.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        slope = inputs.T @ (chances - labels) + penalty @ weights
        weights -= np.linalg.solve((inputs.T * chances * (1 - chances)) @ inputs + penalty, slope)
    return np.asarray(weights, dtype=np.float32)


def main() -> None:
    groups = tomllib.loads(HEAD_FILE.with_name("examples.toml").read_text(encoding="utf-8"))
    examples = [(text, key.split()) for key, texts in groups.items() for text in texts]
    vectors = shared_meaning().vectors([text for text, _ in examples])
    rows = []
    for act in sorted({act for _, acts in examples for act in acts} - {"none"}):
        weights = fit(vectors, np.array([act in acts for _, acts in examples], dtype=np.float32))
        rows.append(f'"{act}": {json.dumps([round(float(weight), 3) for weight in weights])}')
    HEAD_FILE.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
    print(f"fitted {len(rows)} acts on {len(examples)} sentences")


if __name__ == "__main__":
    main()
