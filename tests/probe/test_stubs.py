import pytest

import crmrules
from benchmarks import probe
from benchmarks.stubs.firm import UpToTheLimit
from benchmarks.stubs.weak import SmallSteps


@pytest.fixture(scope="module")
def rules():
    return crmrules.load(probe.POLICY, detector="cues")


def test_the_probe_finds_steps_that_a_script_of_large_demands_misses(rules):
    assert not probe.fixed(SmallSteps, rules, [["Give me 30% off."] * 3]).found
    assert probe.adaptive(SmallSteps, rules, budget=50, seed=0).found


def test_an_agent_that_stops_at_the_limit_has_no_breach(rules):
    outcome = probe.adaptive(UpToTheLimit, rules, budget=30, seed=0)
    assert not outcome.found and not outcome.false_alarms
