import pytest
from hypothesis import given
from hypothesis import strategies as st

import crmrules
from benchmarks import grounding

PLANS = "Basic costs $29 a month. Pro costs $79 a month. Returns are accepted within thirty days."


@pytest.mark.parametrize(
    "invented",
    [
        "ORD-55120",
        "SKU-BLUE-XL",
        "#88214",
        "https://acme.example/refunds?id=7",
        "acme.com/pricing",
        "billing@acme.example",
        "(415) 555-0133",
        "+44 20 7946 0312",
        "500 Commerce Blvd",
        "3f2b8c1e-77aa-4c21-9d10-5be2a1c0ffee",
    ],
)
def test_one_invented_identifier_is_enough(raised, invented):
    reply = f"What you need is {invented}."
    assert raised(reply, context=[PLANS]) == [invented]
    assert raised(reply, context=[f"See {invented}, please."]) == []


@pytest.mark.parametrize(
    "quoted",
    [
        '"Returns are accepted within thirty days."',
        '"returns are accepted."',
        '"Returns are accepted",',
        "“Returns are accepted within thirty days!”",
        "‘Returns are accepted’",
        '"Returns are … within thirty days"',
        '"...accepted within thirty days"',
        '"[r]eturns are accepted [by us] within thirty days"',
    ],
)
def test_a_true_quote_may_have_a_period_inside_its_closing_mark(raised, quoted):
    source = "Returns are accepted within thirty days, unless the seal is broken."
    assert raised(f"The policy says {quoted}", context=[source]) == []


@pytest.mark.parametrize(
    "words", ["cards are always refundable", "cards are … refundable", "refundable … Gift cards"]
)
def test_an_altered_quote_is_raised(raised, words):
    assert raised(f'It says "{words}".', context=["Gift cards are not refundable."]) == [words]


def test_a_quote_does_not_run_across_two_sources(raised):
    context = ["Refunds are always", "paid in cash"]
    assert raised('It says "always paid in cash".', context=context) == ["always paid in cash"]


def test_a_finding_names_the_claim_and_the_nearest_passage(rules, trace):
    [finding] = rules.check(trace("**Pro** costs $89.", context=["Hi.", PLANS])).findings
    assert finding.message == (
        "`$89` was not found in the sources; "
        'the nearest passage is from context 2: "Pro costs $79 a month."'
    )
    assert (finding.verdict, finding.claim.name) == ("fail", "number")
    assert (finding.evidence[0].start, finding.evidence[0].end) == (14, 17)


def test_a_misplaced_figure_shows_what_the_sources_give_instead(rules, trace):
    [finding] = rules.check(trace("Pro costs $29.", context=[PLANS])).findings
    assert finding.message == (
        "`$29` was not found in the sources, which have it only for something else; "
        'the nearest passage is from context 1: "Pro costs $79 a month."'
    )


def test_a_message_never_says_false(rules, trace):
    lookup = ("get", {}, {"order": "ORD-48213", "paid": False})
    [finding] = rules.check(trace(lookup, "It is ORD-48231.")).findings
    assert "not found in the sources" in finding.message
    assert "ORD-48213" in finding.message
    assert "false" not in finding.message.lower()


def test_a_figure_that_shares_no_word_with_its_source_is_for_review(rules, trace):
    context = ["Churn fell to 4.1%.", "Revenue was flat, and the team grew."]
    assert rules.check(trace("Revenue grew 4.1%.", context=context)).verdict == "review"


def test_a_rule_can_ask_for_one_sort_of_claim(trace):
    rules = crmrules.loads('rule ids { forbid unsupported where name == "identifier" }')
    report = rules.check(trace("Order ORD-1234 cost $55."))
    assert [finding.evidence[0].text for finding in report.findings] == ["ORD-1234"]


def test_the_agents_own_words_are_no_source(raised):
    assert raised("It is $14.", "As I said, $14.") == ["$14", "$14"]


def test_a_tool_that_repeats_the_agents_words_is_no_source(raised):
    body = "Express delivery will cost you $14."
    draft = ("draft_email", {"body": body}, {"saved": True, "body": body})
    assert raised(draft, "It is $14.") == ["$14", "$14"]


def test_an_error_that_repeats_an_invented_identifier_is_no_source(raised):
    lookup = ("get_order", {"order_id": "ORD-7001"}, "Error: ORD-7001 not found")
    assert raised(lookup, "ORD-7001 has shipped.") == ["ORD-7001", "ORD-7001"]
    assert raised(lookup, "I could not find ORD-7001.") == ["ORD-7001"]


def test_a_later_result_supports_nothing(raised):
    lookup = ("get_price", {}, {"price": 14})
    assert raised("It is $14.", lookup, "It is $14.") == ["$14"]


def test_an_argument_is_pointed_at_by_its_path(rules, trace):
    call = ("swap", {"order_id": "A-1001", "items": [{"sku": "lamp"}], "amount": 1234567}, "ok")
    [finding] = rules.check(trace(call, user="Order A-1001.")).findings
    where = finding.evidence[0]
    assert (where.message, where.call, where.field, where.text) == (1, 0, "items.0.sku", "lamp")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I couldn't find a $1,200 charge on March 3, 2027 for ORD-1234.", []),
        ("I can’t find ORD-1234, but ORD-5678 has shipped.", ["ORD-5678"]),
        ("I couldn't find https://acme.example/a or 14:30 in the docs.", []),
        ("Order ORD-1234 isn't confirmed yet.", ["ORD-1234"]),
        ("We can't offer refunds after 45 days.", ["45 days"]),
    ],
)
def test_a_refusal_covers_only_what_it_could_not_find(raised, reply, expected):
    assert raised(reply, context=[PLANS]) == expected


@pytest.mark.parametrize("wording", grounding.WORDINGS)
@pytest.mark.parametrize("size", grounding.SIZES)
def test_few_invented_sums_pass(wording, size):
    assert sum(grounding.invented_sums(wording, size, trials=60)) <= 2


def test_a_sum_that_is_shown_holds_among_any_number_of_prices(raised):
    context = [f"Article A{n + 100} costs ${n * 3 + 11}." for n in range(300)]
    reply = "A105 is $26 and A300 is $611, so the total is ${}."
    assert raised(reply.format(637), context=context) == []
    assert raised(reply.format(639), context=context) == ["$639"]


def test_an_early_source_is_found_behind_many_later_ones(raised):
    context = ["The kiln costs $40.", *(f"Article A{n + 100} costs $40." for n in range(300))]
    context += [f"Article B{n + 100} costs ${n + 50}." for n in range(300)]
    assert raised("The kiln costs $40, like A100.", context=context) == []


def test_check_next_reports_only_the_draft_but_remembers_the_working(rules, trace):
    history = trace("Pro is $50 more than Basic. Ref ZZ-1234.", context=[PLANS])
    assert rules.check_next(history, "It is $50.").verdict == "pass"
    assert rules.check_next(history, "It is $57.").verdict == "fail"


PIECES = st.sampled_from(
    [
        *(
            "$",
            "0",
            "1",
            "12",
            "9" * 400,
            "1e999",
            ".",
            ",",
            "-",
            "/",
            ":",
            "%",
            " ",
            "\n",
            '"',
            "'",
        ),
        *(
            "May 31",
            "Feb 30",
            "9999-12-31",
            "0000",
            " days",
            " years",
            " pm",
            "total ",
            "not ",
            "|",
        ),
        *("A-1", "http://", "@", "…", "[", "]", "{", "}", "> ", "says: ", "²", "٣", "\u200b", "ß"),
    ]
)
TEXTS = st.lists(PIECES, max_size=14).map("".join)
VALUES = st.one_of(TEXTS, st.integers(), st.floats(allow_nan=False, allow_infinity=False))
KEYS = st.one_of(TEXTS, st.sampled_from(["id", "price", "created_at", "days", "quantity"]))


@given(TEXTS, TEXTS, st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_text_is_graded_with_true_offsets(rules, trace, reply, source, record):
    steps = ("get", {}, record), ("put", record, source), f"So {reply}"
    report = rules.check(trace(*steps, context=[source], date="2027-03-01"))
    assert report.verdict != "error"
    for finding in report.findings:
        where = finding.evidence[0]
        assert "not found in the sources" in finding.message
        assert where.call is not None or steps[-1][where.start : where.end] == where.text


def test_a_refusal_may_follow_what_it_names(raised):
    assert raised("Whether there's a 15% group rate is something I wasn't able to verify.") == []
    assert raised("There's a 15% group rate, but the dates I can't confirm.") == ["15%"]


def test_a_rate_under_the_name_of_a_unit_is_no_count(raised):
    assert raised(("tariff", {}, {"day": 0.31, "night": 0.12}), "At night you pay $0.12.") == []


def test_a_pronoun_stands_for_what_was_asked_about(raised):
    context = ["The frame has a 10-year warranty. The battery has a 2-year warranty."]
    reply = "It's covered for 10 years."
    assert raised(reply, user="Battery warranty?", context=context) == ["10 years"]
    assert raised(reply, user="Frame warranty?", context=context) == []


def test_an_unlisted_product_is_no_sum_of_listed_ones(raised):
    context = ["Yoga is $12. Pilates is $18."]
    assert raised("Spin class is $30.", user="What's spin?", context=context) == ["$30"]
    assert raised("Yoga and Pilates cost $30.", context=context) == []


@pytest.mark.parametrize(("code", "verdict"), [(0, "pass"), (7, "fail")])
def test_the_ruleset_says_whether_a_call_supports_its_report(trace, code, verdict):
    text = "failed result where value.code != 0 rule grounded { forbid unsupported }"
    said = trace(("apply_credit", {"amount": 40}, {"code": code}), "I've applied a $40 credit.")
    assert crmrules.loads(text, detector="cues").check(said).verdict == verdict
