"""Pins the published figures. A change for better or worse fails until they are written again."""

import json

import pytest

from benchmarks import accuracy, detectors
from crmrules.robustness import cases

REWRITE = "run `python -m benchmarks.accuracy wording`, and read the difference"


@pytest.fixture(scope="module")
def pinned():
    return json.loads((detectors.TEST_SPLIT / detectors.PIN).read_text("utf-8"))


def wrong_ids(result):
    groups = result["groups"].values()
    return {case for group in groups for ids in group["wrong"].values() for case in ids}


@pytest.mark.parametrize("detector", detectors.DETECTORS)
def test_every_figure_and_wrong_id_is_as_published(pinned, detector, tolerance):
    drafts = cases.read([detectors.TEST_SPLIT])
    found = detectors.score(drafts, detector)
    if detector == "model" and tolerance:
        assert found["version"] == pinned[detector]["version"], REWRITE
        changed = wrong_ids(found) ^ wrong_ids(pinned[detector])
        assert len(changed) <= tolerance * len(drafts), REWRITE
    else:
        assert found == pinned[detector], REWRITE


def test_the_page_shows_the_pinned_results(pinned):
    assert list(pinned) == list(detectors.DETECTORS)
    published = accuracy.sections(accuracy.PAGE.read_text("utf-8"))
    assert published[accuracy.SECTIONS["wording"][0]] == detectors.page(pinned).strip(), REWRITE
