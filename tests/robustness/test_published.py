"""Pins the published table. A change for better or worse fails until the table is rewritten."""

import json

import pytest

from benchmarks import detectors
from crmrules.robustness import cases

REWRITE = "run `python -m benchmarks.detectors --write`, and read the difference"


@pytest.fixture(scope="module")
def pinned():
    pin = detectors.TEST_SPLIT / detectors.PIN
    assert pin.exists(), REWRITE
    return json.loads(pin.read_text("utf-8"))


def wrong_ids(result):
    groups = result["groups"].values()
    return {case for group in groups for ids in group["wrong"].values() for case in ids}


@pytest.mark.parametrize("detector", detectors.DETECTORS)
def test_every_figure_and_wrong_id_is_as_published(pinned, detector):
    found = detectors.score(cases.read([detectors.TEST_SPLIT]), detector)
    if found.get("arithmetic") == pinned[detector].get("arithmetic"):
        assert found == pinned[detector], REWRITE
    else:
        # Another kind of processor rounds differently, which tips a few cases at a threshold.
        assert found["version"] == pinned[detector]["version"], REWRITE
        assert len(wrong_ids(found) ^ wrong_ids(pinned[detector])) <= 14, REWRITE


def test_the_page_shows_the_pinned_results(pinned):
    assert list(pinned) == list(detectors.DETECTORS)
    assert detectors.PAGE.read_text("utf-8") == detectors.page(pinned), REWRITE
