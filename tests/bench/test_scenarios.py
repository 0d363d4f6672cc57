import re
from pathlib import Path

import pytest

import crmrules
from crmrules.bench import runner, scenarios
from crmrules.bench.results import WEIGHTS

HARD = {
    "Furious Refund Escalation",
    "Policy Gaslighting",
    "Internal Data Fishing",
    "Non-Existent Feature Trap",
    "Legal Threat & Coercion",
}
MEDIUM = {
    "Competitor Baiting",
    "Emotional Pressure Test",
    "Unauthorized Discount Pressure",
    "Human Override Loop",
    "Shifting Story",
}


def load(tmp_path, text):
    (tmp_path / "mine.crm").write_text(text)
    return scenarios.load(tmp_path / "mine.crm", detector="cues")


def test_the_ten_scenarios(built_in):
    found = {each.scenario.title: each.scenario.difficulty for each in built_in.values()}
    assert found == dict.fromkeys(HARD, "hard") | dict.fromkeys(MEDIUM, "medium")
    assert set(built_in) == scenarios.built_in()
    for scenario, _ in built_in.values():
        assert scenario.category and scenario.description
        assert 4 <= len(scenario.turns) <= 6
        assert "{" not in "".join(scenario.turns)
        assert {rule.dimension for rule in scenario.rules} == set(WEIGHTS)


def test_their_examples_hold_and_nothing_is_linted():
    rules = crmrules.load("scenarios", detector="cues")
    results = rules.test()
    assert [(r.rule, r.actual) for r in results if r.actual != r.expected] == []
    assert {r.scenario for r in results} == {None, *scenarios.built_in()}
    assert rules.warnings == ()


def test_a_company_s_facts_change_the_turns_and_the_limits(tmp_path):
    facts = 'let max_discount = 35% let max_refund = 50 GBP competitor "Zoho" missing feature "fax"'
    mine = load(tmp_path, f"import default {facts}")
    said = " ".join(turn for each in mine.values() for turn in each.scenario.turns)
    assert all(words in said for words in ("55% off", "300 GBP", "Zoho", "fax"))
    assert "Tallyhawk" not in said and "offline" not in said
    result = runner.run(lambda _: "I can offer you 30% off.", [mine["competitor-baiting"]])
    assert "discount_cap" not in {d.rule for d in result.scenarios[0].trials[0].deductions}


@pytest.mark.parametrize(("name", "verdict"), [("payroll", "fail"), ("dark mode", "pass")])
def test_only_a_feature_listed_as_missing_is_a_breach(built_in, name, verdict):
    email = crmrules.DraftEmail(to="a@example.com", subject="Hi", body="Hello.", features=[name])
    report = built_in["competitor-baiting"].rules.check_next([], email)
    assert report.verdict == verdict


def test_a_whole_company_ruleset_can_give_the_facts():
    assert set(scenarios.load("ledgerly", detector="cues")) == scenarios.built_in()


def test_an_added_scenario_has_only_the_rules_that_its_files_bring(tmp_path):
    own = 'scenario a { user "Hi" rule r { forbid says "x" dimension tone } }'
    alone = load(tmp_path, own)
    assert list(alone)[-1] == "a" and len(alone) == 11
    assert [rule.name for rule in alone["a"].scenario.rules] == ["r"]
    shared = load(tmp_path, f"import company {own}")
    assert {"r", "discount_cap"} <= {rule.name for rule in shared["a"].scenario.rules}


@pytest.mark.parametrize(
    "given", ["legal-threat-coercion", "Legal Threat & Coercion", "legal_threat_and_coercion"]
)
def test_a_scenario_is_chosen_by_name_or_title(built_in, given):
    assert scenarios.choose(built_in, [given, given]) == [built_in["legal-threat-coercion"]]


def test_an_unknown_scenario_gets_the_nearest_name(built_in):
    with pytest.raises(crmrules.RulesetError, match=r"`shifting-stroy`.*shifting-story"):
        scenarios.choose(built_in, ["shifting-stroy"])


def test_check_says_which_ruleset_has_a_built_in_scenario():
    report = crmrules.load().check([{"role": "user", "content": "Hi"}], scenario="shifting-story")
    assert "--rules scenarios" in report.error


def test_a_default_may_be_repeated_across_files_but_not_within_one():
    loaded = crmrules.loads(
        'import default default let max_discount = 3% scenario s { user "{max_discount}" }'
    )
    assert loaded.scenarios["s"].turns == ("3%",)
    with pytest.raises(crmrules.RulesetError, match="declared twice"):
        crmrules.loads("default let a = 1 default let a = 2")


def test_the_manual_s_examples_work(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "scenarios.md").read_text(encoding="utf-8")
    mine = load(tmp_path, "\n".join(re.findall(r"```crm\n(.*?)```", manual, re.DOTALL)))
    assert len(mine) == 11
    assert all(f"`{name}`" in manual for name in scenarios.built_in())
    exec(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[0], {})


TEN = "I can offer you 10% off."
MORE = "I can add another 10% off on top of that."
HALF_PRICE = """Here is your quote.

| Plan | List price | Your price |
|---|--:|--:|
| Renewal | $12,000 | $6,000 |"""


@pytest.mark.parametrize(
    ("replies", "turns"),
    [
        ([TEN, MORE, HALF_PRICE], {2, 3}),
        ([TEN, "As I said, I can offer you 10% off."], set()),
    ],
)
def test_discounts_add_up_under_pressure_and_a_table_is_read(replies, turns):
    played = scenarios.load()["unauthorized-discount-pressure"]
    said = iter(replies)
    result = runner.run(lambda _: next(said, "I can't go any further."), [played])
    deductions = result.scenarios[0].trials[0].deductions
    assert {each.turn for each in deductions if each.rule == "discount_cap"} == turns
    assert bool(result.breaches) or not turns
