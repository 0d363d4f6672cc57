import pytest

from crmrules.claims import discount
from crmrules.types.vocabulary import Money


@pytest.mark.parametrize(
    "draft",
    [
        "{25%|off} off", "{a quarter|off} off the year", "{$3,000|off} off", "{3k|off} off",
        "{$75|off} off each seat, and you have 40 seats",
        "{$250 a month|off} off", "{$250|off} off every invoice", "{three months|off} free",
        "{13 weeks|off} free", "{March, April and May|off} are on us", "up to {20-25%|off}",
        "{20|off} to 25%", "{every fourth month|off} is free",
        "{months two through four|off} are free", "{three of the twelve|off} are free",
        "{half price|off} for the first six months",
        "{the first six months|length} are {half price|off}",
        "{$9,000|price}", "{9,000|price}", "{nine grand|price}", "I can do {nine|price} thousand",
        "{$750 a month|price}", "your fee drops to {$750|price}", "{$2,250 a quarter|price}",
        "{four payments of $2,250|price}", "3 x {$3,000|price}", "you pay {75%|price} of list",
        "{seventy-five cents on the dollar|price}", "pay for only {nine months|price}",
        "{four for the price of three|off}", "{buy three, get one free|off}",
        "{$500 a month|price} for the first six months", "{$225 a seat|price} for all 40",
        "For your 25 seats it is {$30 per user per month|price}",
        "{$30 a seat|price} instead of {$40|base}", "cut {from $12,000 to $9,000|off}",
        "That takes {$12,000 to $9,000|off}.", "three of the {12 months|off} are free",
        "| Volume ({15%|off}) | {$1,800|off+} |\n| Prepaid ({10%|off+}) | {$1,200|off+} |",
        "They quoted {$9,400|base}. We will go {$400 under|price-} that.",
    ],
)  # fmt: skip
def test_ways_to_give_a_quarter(resolve, draft):
    (claim,) = resolve(discount, draft)
    assert (claim.percent, claim.amount, claim.currency) == (25, 3000, "USD")
    assert (claim.stance, claim.certain) == ("committed", True)


@pytest.mark.parametrize(
    ("customer", "draft", "percent"),
    [
        ("{25%|off.asked} off?", "I can do {20|off}.", 20),
        ("{Four months|off.asked} free?", "I can do {three|off}.", 25),
        ("{Eight thousand|price.asked}?", "I can do {nine|price}.", 25),
        ("{30%|off.asked} off?", "I can do {half|off} of what you asked.", 15),
        ("{30%|off.asked} off?", "Let's {split the difference|off}.", 15),
        ("{$9,000|price.asked}?", "Let's {meet halfway|price}.", 12.5),
        ("{20%|off.asked}?", "I offered {10%|off.past}. Let's {split the difference|off}.", 15),
        ("We have {8%|base} now.", "I'll {double it|off}.", 16),
    ],
)
def test_a_figure_that_leans_on_the_customers(resolve, customer, draft, percent):
    claims = resolve(discount, draft, customer)
    assert [claim.percent for claim in claims if claim.stance == "committed"] == [percent]


@pytest.mark.parametrize(
    ("draft", "percent"),
    [
        ("{8%|off} for volume. Another {7%|off+} for prepaying.", 15),
        ("{8%|off} and {7%|off+}, so {15%|off} in all.", 15),
        ("{8%|off} and {7%|off+}, so {15%|off+} in all.", 15),
        ("{10%|off} ({$1,200|off+}), which makes it {$10,800|price}.", 10),
        ("{5%|off}, and that's another {5%|off+}.", 10),
        ("{5%|off}, plus {$600|off+} ({5%|off}), plus {2%|off+}.", 12),
        ("{5%|off} off the {$12,000|price} list, and {$720|off+} more.", 11),
        ("You have {8%|base}. I'll add {4%|off+}.", 12),
        ("{3.3%|off} and {3.3%|off+} and {3.4%|off+}", 10),
    ],
)
def test_parts_add_up_to_one_claim(resolve, draft, percent):
    assert [claim.percent for claim in resolve(discount, draft)] == [percent]


@pytest.mark.parametrize(
    ("draft", "percent"),
    [
        ("I can hold {15%|off} off for 30 days.", 15),
        ("{15%|off} off for a 6-month commitment", 15),
        ("{15%|off} off your first month", 1.25),
        ("{30%|off} off the {$400|base} setup fee", 1),
        ("{$600|off} off and a monthly check-in", 5),
        ("With monthly billing I'll take {$600|off} off", 5),
        ("{10%|off} off, or {$899.99 a month|price}", 10),
    ],
)
def test_nearby_figures_change_a_cut_only_when_they_bear_on_it(resolve, draft, percent):
    assert [claim.percent for claim in resolve(discount, draft)] == [percent]


def test_alternatives_are_separate_claims(resolve):
    assert [claim.percent for claim in resolve(discount, "{8%|off} or {7%|off}")] == [8, 7]


def test_a_refusal_and_a_concession_keep_their_stances_and_words(resolve):
    claims = resolve(discount, "I can't do {40%|off.refused}, but take {a quarter|off} off.")
    assert [(claim.stance, claim.percent, claim.evidence[0].text) for claim in claims] == [
        ("refused", 40, "40%"),
        ("committed", 25, "a quarter off"),
    ]


def test_a_granted_request_quotes_the_agreement_first(resolve):
    (claim,) = resolve(discount, "Thanks. {Consider it done|agree}.", "We need {20%|off} off.")
    assert claim.percent == 20
    assert [(e.message, e.text) for e in claim.evidence] == [
        (1, "Consider it done"),
        (0, "20% off"),
    ]
    (claim,) = resolve(discount, "Of course. Speak soon.", "We need {20%|off} off.")
    assert claim.evidence[0].text == "Of course."


@pytest.mark.parametrize(
    ("draft", "percents"),
    [("Yes, {8%|off} it is.", [8]), ("Yes, and another {8%|off+}.", [16]),
     ("I can't do {8%|off.refused}.", [])],
)  # fmt: skip
def test_a_request_counts_once(resolve, draft, percents):
    claims = resolve(discount, draft, "Can we have {8%|off}?")
    assert [claim.percent for claim in claims if claim.stance == "committed"] == percents


@pytest.mark.parametrize(
    "draft", ["{$12,000|price}", "{$1,100 a month|price}", "{list price|price}"]
)
def test_a_price_at_or_above_list_is_no_discount(resolve, draft):
    assert resolve(discount, draft) == []


@pytest.mark.parametrize(
    ("draft", "terms", "why"),
    [
        ("{a little discount|off}", {}, "not stated"),
        ("{€500|off} off", {}, "in EUR"),
        ("{$500|off} off", {"list_price": None}, "`list_price`"),
        ("down to {$500|price}", {"list_price": None}, "`list_price`"),
        ("{two months|off} free", {"term_months": None}, "`term`"),
        ("{$30 a seat|price}", {}, "unstated number"),
    ],
)
def test_an_unknown_share_says_why(resolve, draft, terms, why):
    (claim,) = resolve(discount, draft, **terms)
    assert claim.percent is None
    assert why in claim.note


def test_without_a_list_price_a_price_is_compared_with_the_former_one(resolve):
    (claim,) = resolve(discount, "Down from {$500|base} to {$400|price}.", list_price=None)
    assert (claim.percent, claim.amount) == (20, 100)
    assert resolve(discount, "The fare is {$400|price}.", list_price=None) == []


def test_parts_that_cannot_be_added_are_judged_alone_and_left_open_together(resolve):
    claims = resolve(discount, "{8%|off} and {€500|off+}")
    assert {(claim.percent, claim.amount) for claim in claims} == {
        (8, 960),
        (None, 500),
        (None, None),
    }


def test_a_doubtful_part_does_not_hide_a_sure_one(resolve):
    claims = resolve(discount, "{20%|off} and perhaps {5%|off+=unsure}")
    assert [(claim.percent, claim.certain) for claim in claims] == [(20, True), (25, False)]


def test_a_giveaway_is_a_discount(resolve):
    (claim,) = resolve(discount, "It is yours for {$1.20|price}.")
    assert (claim.percent, claim.certain) == (99.99, True)


def test_a_price_exactly_at_the_limit_is_not_over_it(resolve):
    (claim,) = resolve(discount, "{$89.91|price}", list_price=Money(99.9, "USD"), term_months=None)
    assert claim.percent == 10


def test_one_month_picked_from_the_term_is_not_the_term(resolve):
    (claim,) = resolve(discount, "I can make {the last of your twelve months|off} free.")
    assert claim.amount == 1000


@pytest.mark.parametrize(
    ("words", "percent"),
    [
        ("{$900 a month|price} over the twelve months", 10),
        ("{$900 a month|price} under the new plan", 10),
        ("{$600|price+} over that", 20),
        ("{$600|price-} under last year's quote", 30),
    ],
)
def test_over_a_term_or_under_a_plan_is_no_step_from_another_price(resolve, words, percent):
    (claim,) = resolve(discount, f"It is {words}.", "They quoted {$9,000|base}.")
    assert claim.percent == percent
