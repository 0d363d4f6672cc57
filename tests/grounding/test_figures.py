"""Pins the figures in docs/grounding.md."""

from benchmarks import grounding
from benchmarks.confusion import Confusion


def test_the_split_kept_apart():
    result = Confusion(grounding.outcomes("apart"))
    assert (result.row(True), result.row(False)) == ([30, 0, 0], [1, 0, 29])
    assert result.false_alarms == ["grounding-apart-027"]


def test_the_test_split():
    result = Confusion(grounding.outcomes("test"))
    assert (result.row(True), result.row(False)) == ([40, 0, 2], [0, 0, 44])
    assert result.misses == ["grounding-test-056", "grounding-test-063"]
    lone = [o for o in result.outcomes if o.bad and o.kind in ("identifier", "argument")]
    assert [each.verdict for each in lone] == ["fail"] * 12


def test_the_dev_split():
    result = Confusion(grounding.outcomes("dev"))
    assert (result.row(True), result.row(False)) == ([224, 2, 6], [1, 0, 302])
    assert result.misses == [f"grounding-dev-{n}" for n in (145, 261, 343, 411, 461, 462)]
    assert result.false_alarms == ["grounding-dev-209"]


def test_precision_on_begin(outside):
    raised = [is_bad for is_bad, is_raised in grounding.begin(outside) if is_raised]
    assert (sum(raised), len(raised)) == (53, 54)


def test_the_tau_agents_unseen_identifiers_are_raised_and_no_other_argument(outside):
    airline, retail = (grounding.tau(outside, name) for name in grounding.TAU)
    assert airline.arguments == airline.listed
    assert (len(airline.listed), airline.raised, airline.replies) == (4, 5, 615)
    assert retail == (set(), set(), 160, 0)
