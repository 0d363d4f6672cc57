import logging
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside():
    """The folder of other people's data, which is read in place and never committed."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "outside"
    if not folder.is_dir():
        pytest.skip("the outside data is not at ../shared/outside")
    return folder


@pytest.fixture(scope="session")
def tolerance():
    """The share of a pinned set's cases that may change under `model`: none where it was pinned.

    Another kind of processor rounds differently, which tips a few cases that lie at a threshold.
    """
    from benchmarks.detectors import PINNED_ON, processor

    return 0 if processor() == PINNED_ON.read_text("utf-8").strip() else 0.02


@pytest.fixture(autouse=True)
def faults():
    """Crashes that grading turned into the verdict `error`. A test fails unless it pops each."""
    caught = []
    handler = logging.Handler()
    handler.emit = lambda record: caught.append(record.exc_info[1])
    logger = logging.getLogger("crmrules.faults")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    yield caught
    logger.removeHandler(handler)
    if caught:
        raise caught[0]
