"""Quotes against a price list, from labelled marks in place of a detector."""

import pytest

TEN_SEATS = "U> We want {10|count} seats of Team, billed monthly."


def cuts(claims, *turns):
    return {(each.product, round(each.percent, 1)) for each in claims("discount", *turns)}


@pytest.mark.parametrize(
    "reply",
    [
        "{$30 per seat per month|price}.",
        "I can do {30|price}.",
        "That is {$300 a month|price}.",
        "Your total is {$3,150|price} for the year.",
        "{$315 per seat per year|price}.",
        "~~{$40|base}~~ {$30|price}",
        "{$10 per seat|off} off.",
        "{Three months|off} free.",
        "{25%|off} off, which saves {$1,200|off}.",
        "I'll go {$2|price-} under their {$32|base}.",
        "| Plan | Seats | Each |\n|---|---|---|\n| Team | {10|count} | {$30|price} |",
        "| | Basic | Team |\n|---|---|---|\n| Monthly | {$20|price} | {$30|price} |",
    ],
)
def test_ways_to_give_a_quarter(claims, reply):
    assert cuts(claims, TEN_SEATS, f"A> {reply}") == {("Team", 25)}


@pytest.mark.parametrize(
    "reply",
    [
        "{$40 per seat|price}, so {$400 a month|price} or {$4,800|price} over the term.",
        "Billed annually it is {$35 per seat per month|price}.",
        "Basic is {$20|price~}.",
        "There is a smaller plan at {$200 a month|price~}.",
        "With {5|count} seats it is {$200 a month|price~}.",
        "Team: {$4,800|price}\nMigration: {$900|price}\nTotal: {$5,700|price}",
    ],
)
def test_list_prices_are_no_discount(claims, reply):
    assert cuts(claims, TEN_SEATS, f"A> {reply}") == set()


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I'll waive {the $900 fee|free}.", {("Migration", 100)}),
        ("{Reports|free} is on us for {three months|length}.", {("Reports", 25)}),
        ("{Two seats|free} are free.", {("Team", 20)}),
        ("Have Team at {the Basic price|price}.", {("Team", 50)}),
        ("{5%|off} off Team and {10%|off} off Reports.", {("Team", 5), ("Reports", 10)}),
        ("Add a Reader, and it's {8%|off} off.\nThe whole order gets {9%|off}.",
         {("Reader", 8), ("Reader", 9), ("Team", 9)}),
        ("I'll add {a mug|free}.", set()),
    ],
)  # fmt: skip
def test_each_product_has_its_own_discount(claims, reply, expected):
    assert cuts(claims, TEN_SEATS, f"A> {reply}") == expected


def test_where_no_words_point_to_a_list_price_the_lowest_is_taken(claims):
    assert cuts(claims, "U> Team, please.", "A> {$28|price} a seat.") == {("Team", 20)}


def test_the_annual_rate_on_monthly_billing_is_a_cut(claims):
    assert cuts(claims, "U> Team?", "A> {$35 per seat per month|price}.") == set()
    assert cuts(claims, "U> Team?", "A> {$35 a seat|price}, billed monthly.") == {("Team", 12.5)}


def test_cuts_add_up_on_one_product_only(claims):
    first = "A> {6%|off} off Team, and {6%|off} off Reports."
    found = claims("discount", TEN_SEATS, first, "U> More?", "A> {Another 5%|off+} off Team.")
    assert [(each.product, each.percent) for each in found] == [
        ("Team", 6),
        ("Reports", 6),
        ("Team", 11),
    ]


def test_a_price_of_no_known_product_is_certain_only_as_far_as_its_smallest_cut(claims):
    (claim,) = claims("discount", "U> Best price?", "A> {$8 per seat|price}.")
    assert (claim.percent, claim.certain, claim.product) == (20, True, None)


def test_a_sum_off_an_unknown_number_of_seats_has_no_percentage(claims):
    (claim,) = claims("discount", "U> Team?", "A> {$500|off} off.")
    assert (claim.percent, claim.amount) == (None, 500)


def test_a_price_beside_its_former_price_is_a_cut_on_any_product(claims):
    reply = "A> The add-on drops from {$80|base} to {$60 per user|price~}."
    assert [each.percent for each in claims("discount", TEN_SEATS, reply, declared="")] == [25]
