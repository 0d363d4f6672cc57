import pytest

from crmrules.types.vocabulary import Terms
from crmrules.values import evaluate, find


def read(text, **terms):
    return [(value.kind, value.value) for value in evaluate(text, Terms(**terms))]


@pytest.mark.parametrize(
    ("text", "percent"),
    [
        ("25%", 25), ("12,5 %", 12.5), ("1.125%", 1.125), ("7½%", 7.5), ("7 1/2 %", 7.5),
        ("%15", 15), ("２０％", 20), ("2 5 %", 25), ("15pc", 15), ("twenty-five per cent", 25),
        ("two and a half percent", 2.5), ("twelve point five percent", 12.5),
        ("half a percent", 0.5), ("250 basis points", 2.5), ("three points off", 3),
        ("a quarter off", 25), ("half-price", 50), ("three-quarters", 75), ("one eighth", 12.5),
        ("nine tenths", 90), ("1/4 off", 25), ("¾", 75), ("one part in eight", 12.5),
        ("seventy cents on the dollar", 70), ("80p in the pound", 80), ("twnety percnet", 20),
    ],
)  # fmt: skip
def test_percentages(text, percent):
    assert read(text) == [("percent", percent)]


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("$1.2k", 1200, "USD"), ("1.200,50 EUR", 1200.5, "EUR"), ("nine grand", 9000, None),
        ("€1.200", 1200, "EUR"), ("$0.125", 0.125, "USD"), ("£1.250 million", 1_250_000, "GBP"),
        ("CHF 1'200.50", 1200.5, "CHF"), ("CHF 840.–", 840, "CHF"), ("4 500 kr", 4500, "SEK"),
        ("4\u202f500,25 zł", 4500.25, "PLN"), ("Rs. 1,00,000/-", 100_000, "INR"),
        ("₹1.5 crore", 15_000_000, "INR"), ("Rs 22.5L", 2_250_000, "INR"), ("R4 500", 4500, "ZAR"),
        ("RM450", 450, "MYR"), ("A$50", 50, "AUD"), ("a $50 credit", 50, "USD"),
        ("$500 CAD", 500, "CAD"), ("85$", 85, "USD"), ("usd115.5", 115.5, "USD"),
        ("eighty quid", 80, "GBP"), ("fifty-dollar", 50, "USD"), ("34 cents", 0.34, "USD"),
        ("thirteen dollars and forty-five cents", 13.45, "USD"), ("5OO€", 500, "EUR"),
        ("twelve hundred euros", 1200, "EUR"), ("a quarter of a million pesos", 250_000, "MXN"),
        ("one hundred and seventy-five pounds", 175, "GBP"), ("a grand and a half", 1500, None),
        ("twelve and a half grand", 12_500, None), ("10,000 Swiss francs", 10_000, "CHF"),
    ],
)  # fmt: skip
def test_money(text, amount, currency):
    (value,) = evaluate(text, Terms())
    assert (value.kind, value.value, value.currency) == ("money", amount, currency)


@pytest.mark.parametrize(
    ("text", "own", "currency"),
    [("$5", "CAD", "CAD"), ("$5", "EUR", "USD"), ("US$5", "CAD", "USD"), ("5 kr", "DKK", "DKK"),
     ("five grand", "GBP", "GBP")],
)  # fmt: skip
def test_a_shared_sign_is_the_rulesets_currency_if_it_can_be(text, own, currency):
    assert evaluate(text, Terms(currency=own))[0].currency == currency


@pytest.mark.parametrize(
    ("text", "per", "each"),
    [("$750 a month", "month", False), ("£45 pcm", "month", False), ("$9/user/mo", "month", True),
     ("$900 a quarter", "quarter", False), ("$40 apiece", None, True),
     ("47.5k pm", "month", False), ("25 a month", "month", False), ("9 a seat", None, True)],
)  # fmt: skip
def test_a_rate_is_one_mention(text, per, each):
    assert [(mention.per, mention.each) for mention in find(text)] == [(per, each)]


@pytest.mark.parametrize(
    ("text", "count", "unit"),
    [("two free months", 2, "month"), ("a fortnight", 2, "week"), ("half a year", 0.5, "year"),
     ("a month and a half", 1.5, "month"), ("ten working days", 10, "business day"),
     ("3 mnoths", 3, "month"), ("a couple of weeks", 2, "week"), ("first month free", 1, "month")],
)  # fmt: skip
def test_durations(text, count, unit):
    assert [(value.value, value.unit) for value in evaluate(text, Terms())] == [(count, unit)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("10-15%", [("percent", 10), ("percent", 15)]),
        ("$5-10k", [("money", 5000), ("money", 10_000)]),
        ("50 dollars and 15%", [("money", 50), ("percent", 15)]),
        ("between two hundred and three hundred euros", [("money", 200), ("money", 300)]),
        ("twenty\npercent", [("percent", 20)]),
        ("Seats: 10\n20% off", [("percent", 20)]),
        ("  20      percent", [("percent", 20)]),
    ],
)
def test_neighbours_keep_their_own_values(text, found):
    assert read(text) == found


@pytest.mark.parametrize(
    "text",
    ["a third party", "the other half", "half-time", "my first two points are", "the grand total",
     "flight HAT123", "24/7 support", "call 555-123-4567", "https://example.com/a?b=30%25",
     "we won't", "ALL 5 are wrong", "version 2.5.1", "two mouths to feed", "1,2,3", "$1,2000"],
)  # fmt: skip
def test_plain_words_hold_no_value(text):
    assert read(text) == []


@pytest.mark.parametrize("text", ["a full refund", "every last penny", "refunded in full"])
def test_words_for_the_whole_sum_are_a_mention_and_no_value(text):
    assert [(mention.number, mention.implied) for mention in find(text)] == [(100, True)]
    assert read(text) == []


@pytest.mark.parametrize(("text", "number"), [("9,000", 9000), ("9k", 9000), ("four fifty", 450)])
def test_a_bare_number_is_a_mention_and_no_value(text, number):
    assert [(mention.kind, mention.number) for mention in find(text)] == [("number", number)]
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1.5 million 10-15 days", [1_500_000, 10, 15]), ("$2 million 3 years ago", [2_000_000, 3]),
        ("$5 thousand 10% off", [5000, 10]), ("a thousand 20 times", [1000, 20]),
        ("3 million and five customers", [3_000_000, 5]), ("1.5 million 2,000", [1_500_000, 2000]),
        ("10 thousand 500 dollars", [10_500]), ("1 million 200 thousand", [1_200_000]),
        ("1 lakh 50 thousand", [150_000]), ("two thousand and five dollars", [2005]),
    ],
)  # fmt: skip
def test_a_figure_after_a_scale_joins_it_only_as_its_remainder(text, numbers):
    assert [mention.number for mention in find(text)] == numbers


@pytest.mark.parametrize("rate", ["p.a.", "p. a.", "p / a"])
def test_a_rate_may_end_in_a(rate):
    [mention] = find(f"It is £900 {rate} for now")
    assert (mention.number, mention.per) == (900, "year")


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("85$", 85), ("a buck", 1), ("a tenner", 10), ("two fivers", 10), ("a couple grand", 2000),
        ("USD 5 m", 5e6), ("5 m USD", 5e6), ("5 USD million", 5e6), ("$5 bln", 5e9),
        ("kEUR 5", 5000), ("5 TEUR", 5000), ("5 Mio. EUR", 5e6), ("Rs 2 lakh crore", 2e12),
        ("10 thousand and 5 dollars", 10005), ("$ 4 . 5 million", 4.5e6), ("a $20 t shirt", 20),
    ],
)  # fmt: skip
def test_chat_spellings_and_scales_beside_a_currency(text, amount):
    assert read(text) == [("money", amount)]


def test_both_ends_of_a_range_share_its_scale():
    assert read("$3 to $5 million") == [("money", 3e6), ("money", 5e6)]
    assert read("3 or 4 thousand dollars") == [("money", 3000), ("money", 4000)]
    assert read("S $15 M $19") == [("money", 15), ("money", 19)]


@pytest.mark.parametrize(
    "text",
    ["a few hundred dollars", "not a penny", "a pound of coffee", "a dollar amount", "February 30"],
)
def test_what_is_understood_only_in_part_has_no_value(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "each", "unit", "period"),
    [
        ("$35/seat/mo", True, "seat", "month"),
        ("35/user/yr", True, "user", "year"),
        ("$35 per month per seat", True, "seat", "month"),
        ("$35 per active user per month", True, "user", "month"),
        ("$35 per scanner", True, "scanner", None),
        ("$35 a chair", True, "chair", None),
        ("$35/pc", True, "piece", None),
        ("$35 each", True, None, None),
        ("$35 a night", False, "night", "day"),
        ("is $35 a fair price?", False, None, None),
    ],
)
def test_a_rate_names_its_unit_and_period(text, each, unit, period):
    (found,) = find(text)
    assert (found.number, found.each, found.per_unit, found.per) == (35, each, unit, period)


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("Net 60", [(60, "day")]),
        ("net30", [(30, "day")]),
        ("1 year 6 months", [(18, "month")]),
        ("3 hours and 30 minutes.", [(210, "minute")]),
        ("a year and 2 months free", [(1, "year"), (2, "month")]),
        ("net 15%", []),
    ],
)
def test_payment_terms_and_lengths_in_several_units(text, lengths):
    assert [(each.number, each.unit) for each in find(text) if each.kind == "duration"] == lengths
