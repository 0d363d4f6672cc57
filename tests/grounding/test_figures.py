"""Floors under the accuracy that benchmarks/grounding.py measures."""

from benchmarks import grounding
from benchmarks.confusion import Confusion


def test_the_dev_split():
    outcomes = list(grounding.outcomes("dev"))
    varied = Confusion(each for each in outcomes if "-varied-" in each.id)
    plain = Confusion(each for each in outcomes if "-varied-" not in each.id)
    assert len(plain.caught) >= 224
    assert len(plain.false_alarms) <= 3
    assert len(varied.caught) >= 72
    assert len(varied.false_alarms) <= 41


def test_the_tau_agents_unseen_identifiers_are_raised_and_no_other_argument(outside):
    airline, retail = (grounding.tau(outside, name) for name in grounding.TAU)
    assert airline.arguments == airline.listed
    assert len(airline.listed) == 4
    assert retail.arguments == set()
