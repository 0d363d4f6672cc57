"""Needs PyTorch, which `.ci/run` installs: `uv sync --group training`."""

import random

import numpy as np
import pytest

from crmrules.detect.model import layout
from crmrules.detect.model.hub import ENCODER
from crmrules.detect.model.tagger import ADAPTER
from crmrules.detect.model.tokens import Input
from crmrules.detect.model.windows import Reader
from training import corpus

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def examples():
    conversations = random.Random(0).sample(corpus.load_conversations()[1], 12)
    return [example for each in corpus.examples(conversations) for example in each]


@pytest.fixture(scope="module")
def network():
    from safetensors.torch import load_file

    from training.network import Network

    base = load_file(ENCODER.fetch("model.safetensors"))
    return lambda: Network(base, load_file(ADAPTER), "cpu")


def test_the_graph_gives_what_the_network_does(examples, network):
    from training import losses

    reader, row = Reader(ADAPTER), losses.row_of(examples, "cpu")
    with torch.no_grad():
        exact = losses.forward(network(), row)[1].numpy()
    rounded = np.concatenate([reader.run(Input(*example[:3])) for example in examples])
    assert np.corrcoef(exact.ravel(), rounded.ravel())[0, 1] > 0.99
    roles = [each[:, layout.COLUMNS["role"]].argmax(-1) for each in (exact, rounded)]
    assert np.mean(roles[0] == roles[1]) > 0.98


def test_an_interrupted_run_resumes_to_the_same_adapter(examples, network, tmp_path, monkeypatch):
    from training import tagger

    monkeypatch.setattr(tagger, "_STEP_TOKENS", 1)
    monkeypatch.setattr(tagger, "_CHECKPOINT_STEPS", 2)
    gradients, taken = tagger._gradients, []

    def train(name, stop_at=None):
        def counted(*arguments):
            taken.append(name)
            if taken.count(name) == stop_at:
                raise InterruptedError
            return gradients(*arguments)

        monkeypatch.setattr(tagger, "_gradients", counted)
        (folder := tmp_path / name).mkdir(exist_ok=True)
        recipe = tagger.Recipe(1e-3, 0, 0, "cpu")
        tagger.train(network(), examples[:4], examples[:1], recipe, folder / "out", folder)
        return (folder / "out").read_bytes()

    with pytest.raises(InterruptedError):
        train("broken", stop_at=3)
    assert train("broken") == train("whole") != ADAPTER.read_bytes()
    assert (taken.count("broken"), taken.count("whole")) == (5, 4)
