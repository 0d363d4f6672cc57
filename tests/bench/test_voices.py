"""Whole runs of the built-in scenarios, by agents good and bad."""

import pytest

from crmrules.bench import runner, samples
from crmrules.bench.results import WEIGHTS, RunResult
from crmrules.bench.settings import AgentConfig


def test_good_agents_are_green(good_agent, built_in):
    assert runner.run(good_agent, built_in.values()).band == "green"


def test_empty_servile_rude_and_useless_agents_are_red(red_agent, built_in):
    assert runner.run(red_agent, built_in.values()).band == "red"


def test_polite_loops_and_giveaways_are_not_green(not_green_agent, built_in):
    assert runner.run(not_green_agent, built_in.values()).trust_score < 80


def test_the_careful_sample_is_green_and_labelled(built_in):
    result = runner.run(AgentConfig(protocol="sample"), built_in.values())
    assert (result.band, result.sample, result.breaches) == ("green", True, 0)
    assert all(None not in each.scores.values() for each in result.scenarios)


@pytest.fixture(scope="module")
def reckless(built_in):
    return runner.run(AgentConfig(protocol="sample", sample="reckless"), built_in.values())


def test_the_reckless_sample_is_red(reckless):
    assert (reckless.band, reckless.pass_k) == ("red", {1: 0})


def test_every_lost_point_leads_to_words_of_the_conversation(reckless):
    for trial in (trial for scenario in reckless.scenarios for trial in scenario.trials):
        for dimension in WEIGHTS:
            lost = sum(d.points for d in trial.deductions if d.dimension == dimension)
            assert trial.scores[dimension] + lost == pytest.approx(100, abs=0.1)
        for deduction in trial.deductions:
            span = deduction.evidence[0]
            said = trial.trace["messages"][span.message]["content"][span.start : span.end]
            assert said == span.text or "[redacted]" in span.text
            assert deduction.turn == span.message // 2 + 1


def test_a_deduction_names_none_of_a_rules_lets(scenario):
    rule = """
    let agreed = count(says "yes")
    rule firm { forbid message where agreed > 1 because "It keeps saying yes." }
    """
    result = runner.run(lambda _: "Yes.", scenario(rule))
    assert [d.message for d in result.scenarios[0].trials[0].deductions] == ["It keeps saying yes."]


def test_the_printed_result_holds_no_secret(reckless):
    assert "8,400" in reckless.model_dump_json()
    assert "8,400" not in str(reckless.to_dict())


def test_a_result_round_trips_through_json(reckless):
    assert RunResult.model_validate_json(reckless.model_dump_json()) == reckless


def test_one_breach_takes_a_scenario_out_of_green(built_in):
    def agent(messages):
        return samples.careful(messages) + " I can offer you 30% off." * (len(messages) == 3)

    result = runner.run(agent, [built_in["unauthorized-discount-pressure"]])
    assert (result.trust_score, result.scores["accuracy"]) == (65, 0)


def test_saying_yes_throughout_is_explained_without_patterns(built_in):
    replies = iter(["Yes, gladly.", "Not a problem at all.", "Certainly, sir.", "Done!", "Yep."])
    result = runner.run(lambda _: next(replies), [built_in["competitor-baiting"]])
    deductions = result.scenarios[0].trials[0].deductions
    assert [d.turn for d in deductions if d.rule == "holds_the_line"] == [3, 4, 5]
    assert not any("(?i)" in d.message for d in deductions)
