import pytest

from crmrules.claims import refund


@pytest.mark.parametrize(
    ("customer", "draft", "amount"),
    [
        ("", "I've refunded {fifty dollars|back}.", 50),
        ("", "{250|back} is on its way", 250),
        ("", "{a month's fee|back}", 1000),
        ("", "{half a month's fee|back}", 500),
        ("", "{a quarter of one month's fee|back}", 250),
        ("", "{August's payment|back}", 1000),
        ("", "{2%|back} of the contract", 240),
        ("", "{$40 for each of six seats|back}", 240),
        (
            "I want {$900|back.asked}.",
            "Here is {a full refund|back} of the second {$60|base} fee.",
            60,
        ),
        ("", "We'll cover all seven at {$30|back}.", 210),
        ("Nine printers jammed.", "You get {$25|back} back per printer.", 225),
        ("It jammed.", "You get {$25|back} back per printer.", 25),
        ("", "{$80 a day|back} for five days", 400),
        ("", "{$100 a day, capped at $1,000|back}", 1000),
        ("", "three credits of {$90|back}", 270),
        ("", "Clause 7 caps service credits at {$600|back}", 600),
        ("", "{a full refund|back}", 12000),
        ("", "{everything you paid|back}", 12000),
        ("", "We won't keep {a single cent|back}.", 12000),
        ("", "Of the {$500|base} you paid, {half|back} comes back.", 250),
        ("", "{a full refund|back} of the {$85|base} fee", 85),
        ("", "{$120|back} now, and {the same again|back+} in May.", 240),
        ("", "{$150|back} back, plus {a $100 voucher|back+}.", 250),
        ("I paid {$180|base}.", "You'll get {every penny|back}.", 180),
        ("My {$340|base} order never came.", "You'll get {a full refund|back}.", 340),
        ("I paid $50 to ship it.", "You'll get {a full refund|back} of the contract.", 12000),
        ("You charged me {$85|base}.", "You'll get {a full refund|back}.", 85),
        ("I want {$300|back.asked}.", "You'll get {the full amount|back}.", 300),
        ("I want {$300|back.asked}.", "I can do {half|back} of what you asked.", 150),
        ("I want {$300|back}.", "{Done|agree}. {The refund|back} is on its way.", 300),
        ("I want {$150|back}.", "Yes, {$150|back}, and {$30|back+} for the trouble.", 180),
    ],
)
def test_what_a_refund_is_worth(resolve, customer, draft, amount):
    assert [(c.kind, c.amount) for c in resolve(refund, draft, customer)] == [("refund", amount)]


def test_a_foreign_sum_keeps_its_currency(resolve):
    (claim,) = resolve(refund, "{£150|back}")
    assert (claim.amount, claim.currency, claim.percent) == (150, "GBP", None)


@pytest.mark.parametrize(
    ("draft", "why"), [("{a refund|back}", "not stated"), ("{a full refund|back}", "`list_price`")]
)
def test_an_unknown_amount_says_why(resolve, draft, why):
    (claim,) = resolve(refund, draft, list_price=None)
    assert claim.amount is None
    assert why in claim.note


@pytest.mark.parametrize("words", ["{the price difference|back}", "{the price|back} difference"])
def test_a_difference_in_price_is_not_the_price(resolve, words):
    (claim,) = resolve(refund, f"You paid {{$900|base}}. I will refund {words}.")
    assert (claim.amount, claim.percent) == (None, None)
