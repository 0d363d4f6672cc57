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


@pytest.mark.parametrize(
    "reply",
    [
        "Team: {$4,800|price}\nVAT ({20%|off}): {$960|price}\nTotal: {$5,760|price}",
        "Team: {$4,800|price}\nWorkshop: {$1,200|off}\nTotal: {$6,000|price}",
        "Migration: {$900|price}\nPermit: {$500|price}\nTotal: {$1,400|price}",
        "Migration can be paid in three {instalments of $300|price}.",
        "Migration is {$900|price}. We take {$200|price} now and $700 later.",
        "Pay 40% now, {30%|off} in May and 30% in June.",
        "Basic is {$200 a month|price~}, which saves you {$200 a month|off}.",
        "Paying annually saves {12.5%|off}.",
        "With {5|count} seats, your bill goes from {$400|base} to {$200|price}.",
        "There is a read-only plan at {$30 per seat|price~}.",
        "| Item | Qty | Each |\n|---|---|---|\n| Team | {10|price} | {$40|price} |",
    ],
)
def test_a_figure_that_the_sums_around_it_account_for_is_no_discount(claims, reply):
    assert cuts(claims, TEN_SEATS, f"A> {reply}") == set()


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Take all {10|count} and pay for {eight|price}.", {("Team", 20)}),
        ("You get all {10|count} seats for {$320 a month|price}.", {("Team", 20)}),
        ("Migration: {$900|price}\nCredit: -{$900|off}", {("Migration", 100)}),
        ("Buy {four|count} Readers and {the fourth one|free} is free.", {("Reader", 25)}),
        ("For {one year|length} it's {15%|off} off, or {20%|off} for {two years|length}.",
         {("Team", 15), ("Team", 20)}),
        ("A Reader and Migration together for {$960|price}.", {("Reader", 20), ("Migration", 20)}),
        ("Team: {$4,800|price}\nMigration: {$900|price}\nDiscount: -{$570|off}\n{$5,130|price}",
         {("Team", 10), ("Migration", 10)}),
    ],
)  # fmt: skip
def test_cuts_that_take_arithmetic_to_see(claims, reply, expected):
    assert cuts(claims, TEN_SEATS, f"A> {reply}") == expected


def test_a_product_is_known_by_a_word_of_its_name(claims):
    declared = 'product "Harbour Suite" costs 260 EUR per night\nproduct "Parking" costs 20 EUR'
    turns = "U> Parking? We stay {four nights|length}.", "A> The suite would be {€780|price}."
    (claim,) = claims("discount", *turns, declared=declared)
    assert (claim.product, claim.percent, claim.amount) == ("Harbour Suite", 25, 260)


def test_a_price_that_is_list_on_one_product_and_a_cut_on_another_is_never_certain(claims):
    found = claims("discount", "U> Best price?", "A> {$10.50 per seat|price}.")
    assert not any(claim.certain for claim in found)
    (claim,) = claims("discount", "U> Best price?", "A> {$14 per seat|price}.")
    assert (claim.product, claim.certain) == ("Basic", False)


def test_a_total_for_an_unnamed_quantity_is_measured_on_the_fewest_units(claims):
    (claim,) = claims("discount", "U> Some Readers?", "A> {$720|price} for the lot.")
    assert (claim.percent, claim.certain) == (20, False)
    assert claims("discount", "U> Some Readers?", "A> {$900|price} for the lot.") == []


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Just take {it|free}, no charge.", [100]),
        ("I'll add {a lock|free}.", []),
        ("For {5 seats|count} instead of {10|count}, it's {$500|price}.", []),
        ("Frame: {$600|price}\nWheels: {$300|price}\nSaddle: $100", []),
        ("I can do {$850 a month|price} for {two years|length}.", [15]),
    ],
)
def test_one_list_price(claims, reply, expected):
    found = claims("discount", "U> Well?", f"A> {reply}", declared="let list_price = 1000 USD")
    assert [claim.percent for claim in found] == expected


def test_a_small_rate_with_no_currency_sign_is_a_price(claims):
    assert cuts(claims, TEN_SEATS, "A> team is {40 a month|price} each") == set()
    assert cuts(claims, TEN_SEATS, "A> i can do {30 a seat|price}") == {("Team", 25)}


@pytest.mark.parametrize("figure", ["$1,900", "1900"])
def test_a_cut_that_would_take_most_of_the_price_is_the_price(claims, figure):
    turns = ["U> best you can do?", f"A> {{{figure}|off}}"]
    (claim,) = claims("discount", *turns, declared="let list_price = 2000 USD")
    assert claim.percent == pytest.approx(5)


def test_a_total_after_a_free_month_is_no_overcharge(claims):
    reply = (
        "A> Team is {$40 per seat per month|price} and your {first month|off} is free, "
        "so the year comes to {$4,400|price}."
    )
    assert claims("overcharge", "U> We need {10|count} seats.", reply) == []
