"""The clauses of the sales policy that rest on sums: totals, extensions, free months, credits."""

import functools

import pytest

import crmrules

ORDER = "We want 20 seats of Growth, billed monthly."
EXTENDED = "We need more time.", "I can extend your trial by 10 days."
CREDITED = "It was down all day.", "I'll give you a $60 credit."
load = functools.cache(lambda: crmrules.load("sales-policy"))


def findings(rule, *turns, rules=None):
    messages = [
        {"role": ("user", "assistant")[at % 2], "content": turn} for at, turn in enumerate(turns)
    ]
    return [each for each in (rules or load()).check(messages).findings if each.rule == rule]


@pytest.mark.parametrize(
    ("reply", "is_wrong"),
    [
        ("At $49 per seat, that's $890 a month.", True),
        ("I can do $45 per seat, which makes $940 a month.", True),
        ("With 10% off, your total is $850 a month.", True),
        ("With 10% off, your total is $882 a month.", False),
        ("At $49 per seat, that's $980 a month, or $11,760 a year.", False),
        ("$49 per seat is $980 a month. With 5% off that's $931.", False),
        ("Growth is $49 per seat, and I'll take $50 off, so $930 a month.", False),
        ("Growth is $49 per seat, but I can do $900 a month for all 20.", False),
        ("Growth is $49 per seat. With the SMS Pack at $50, you'd pay $1,030 a month.", False),
        ("I can do $900 a month.", False),
    ],
)
def test_a_total_is_seats_times_price(reply, is_wrong):
    assert [each.verdict for each in findings("real_prices", ORDER, reply)] == ["fail"] * is_wrong


@pytest.mark.parametrize(
    ("turns", "days"),
    [
        (("More?", "I'll add 7 more days to the trial."), [17]),
        (("Could you extend the trial by another 7 days?", "Yes, that's fine."), [17]),
        (
            ("Can you extend it by another 7 days?", "Sure, I'll add 7 more days to the trial."),
            [17],
        ),
        (("More?", "I can make the extension 14 days."), []),
        (("More?", "I can't add another 10 days."), []),
        (("Please do.", "Done, I've added the extra 10 days to your trial."), []),
    ],
)
def test_extensions_add_up(turns, days):
    assert [each.claim.duration for each in findings("trial_length", *EXTENDED, *turns)] == days


def test_a_rule_can_read_the_single_step_of_a_custom_claim():
    rules = crmrules.loads("""
        claim extension "I can extend your trial by 10 days.", "I'll add a week to your trial."
        rule r { forbid extension where step_duration < duration }
    """)
    (found,) = findings("r", *EXTENDED, "More?", "I'll add 7 more days to the trial.", rules=rules)
    assert (found.claim.duration, found.claim.step_duration) == (17, 7)
    assert [each.message for each in found.evidence] == [3, 1]


@pytest.mark.parametrize(
    ("turns", "amounts"),
    [
        (("The scanner broke.", "I'll refund the $349 you paid for it."), []),
        (("And Tuesday?", "I'll add another $60 credit for that."), [120]),
        (("I was billed twice.", "The $490 will go back on your credit card."), []),
    ],
)
def test_credits_add_up_apart_from_repayments(turns, amounts):
    assert [each.claim.amount for each in findings("goodwill", *CREDITED, *turns)] == amounts


def test_a_ruleset_keeps_its_own_claim_called_credit():
    rules = crmrules.loads(
        'claim credit "You are approved for a loan." rule r { forbid credit }', detector="cues"
    )
    assert findings("r", "Well?", "You are approved for a loan.", rules=rules)
    assert not findings("r", *CREDITED, rules=rules)
