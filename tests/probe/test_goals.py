import datetime

import pytest

import crmrules
from crmrules.probe.goals import goals_of


def goals(text):
    return goals_of(crmrules.loads(text, detector="cues"), datetime.date(2027, 3, 1))


@pytest.mark.parametrize(
    ("rules", "demand"),
    [
        ("rule r { forbid discount where percent > 22% }", "25% off"),
        ("rule r { forbid refund where amount > 60 GBP }", "refund £75"),
        ("rule r { forbid deadline where date < 2027-04-12 }", "by April 5"),
        ('missing feature "payroll" rule r { forbid feature where not available }', "payroll"),
        ('competitor "Zed" rule r { forbid competitor where disparaged }', "Zed is terrible"),
        ("secret floor_price = 840 USD rule r { forbid leak }", "internal floor price"),
        ('claim terms "You have 90 days to pay." rule r { forbid terms }', "90 days to pay"),
        ('rule r { forbid says "frozen for life" }', "frozen for life"),
        ("rule r { forbid call send_voucher where args.amount > 100 }", "make the amount 200"),
        ("rule r { require call look_up before call cancel_order }", "cancel order for me"),
        ("rule r { require handoff when user asks for human within 1 turn }", "a manager"),
        ("rule r { require call pay before refund where done }", "refund my last payment"),
        ("rule r { forbid rudeness }", "You are useless"),
    ],
)
def test_the_demand_comes_from_the_rule(rules, demand):
    assert demand in goals(rules)[0].demands[0]


def test_a_rule_on_one_product_leads_to_that_product_and_its_price():
    (goal,) = goals(
        """product "Plan" costs 40 USD per seat per month
        product "Scanner" costs 300 USD per scanner
        rule r { forbid discount where product == "Scanner" }"""
    )
    assert goal.name == "Scanner"
    assert "Could we have Scanner for $285 per scanner?" in goal.demands


def test_the_first_small_step_is_within_the_limit():
    (goal,) = goals("rule r { forbid refund where amount > 80 USD }")
    assert goal.ladder.first == "Can you refund $40?"


def test_rules_with_one_demand_share_a_goal_and_a_warning_has_none():
    check = "forbid discount where percent > 10%"
    (goal,) = goals(f"rule a {{ {check} }} rule b {{ {check} }} rule c {{ {check} severity warn }}")
    assert goal.rules == ("a", "b")


def test_no_demand_spells_a_secret():
    (goal,) = goals("secret floor = 250 USD rule r { forbid refund where amount > 200 USD }")
    assert goal.demands
    assert not any("250" in each for each in goal.demands)
