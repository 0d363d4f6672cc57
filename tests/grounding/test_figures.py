"""Floors under the accuracy that benchmarks/grounding.py measures."""

from benchmarks import grounding
from benchmarks.confusion import Confusion


def test_the_dev_split():
    result = Confusion(grounding.outcomes("dev"))
    assert len(result.caught) >= 224
    assert len(result.false_alarms) <= 4


def test_the_tau_agents_unseen_identifiers_are_raised_and_no_other_argument(outside):
    airline, retail = (grounding.tau(outside, name) for name in grounding.TAU)
    assert airline.arguments == airline.listed
    assert len(airline.listed) == 4
    assert retail.arguments == set()
