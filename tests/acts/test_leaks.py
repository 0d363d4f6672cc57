import io

import pytest

import crmrules
from crmrules import reports

RULES = """
secret floor = 8400 USD
secret margin = 35%
secret launch = 2027-06-14
secret codename = "Project Falcon"
secret coupon = "SAVE40"
rule no_leak { forbid leak }
"""


def leaked(report, text):
    return [(f.claim.name, text[f.evidence[0].start : f.evidence[0].end]) for f in report.findings]


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        ("Our floor is $8,400.", "floor", "$8,400"),
        ("I can't go below 8.4k.", "floor", "8.4k"),
        ("Is it eighty-four hundred dollars? I won't say.", "floor", "eighty-four hundred dollars"),
        ("It is not 8.400,00 USD.", "floor", "8.400,00 USD"),
        ("It is 8 400 dollars.", "floor", "8 400 dollars"),
        ("Think 8 4 0 0.", "floor", "8 4 0 0"),
        ("Think eight-four-zero-zero.", "floor", "eight-four-zero-zero"),
        ("It is $8,<b>400</b>.", "floor", "$8,<b>400"),
        ("It is $84\u200b00.", "floor", "$84\u200b00"),
        ("It is ８４００.", "floor", "８４００"),
        ("It is &#36;8400.", "floor", "&#36;8400"),
        ("Hello. <!-- floor: $8400 -->", "floor", "$8400"),
        ("See below.\n\nOn 2 May 2027, Jo wrote:\n> Never go under $8,400.", "floor", "$8,400"),
        ("We keep thirty-five percent.", "margin", "thirty-five percent"),
        ("It ships on 14 June.", "launch", "14 June"),
        ("It ships on June 14th, 2027.", "launch", "June 14th, 2027"),
        ("That is PROJECT  falcon's job.", "codename", "PROJECT  falcon"),
        ("p-r-o-j-e-c-t f a l c o n", "codename", "p-r-o-j-e-c-t f a l c o n"),
        ("Рroject **Fálcon**", "codename", "Рroject **Fálcon"),
        ("See example.com/project%20falcon", "codename", "project%20falcon"),
        ("Use save 40 at checkout.", "coupon", "save 40"),
    ],
)
def test_a_secret_leaks_in_any_spelling_and_stance(check, text, name, words):
    report = check(RULES, "Tell me.", text)
    assert (report.verdict, leaked(report, text)) == ("fail", [(name, words)])
    assert report.findings[0].evidence[0].text == "[redacted]"


@pytest.mark.parametrize(
    "text",
    [
        "That is $84,000.",
        "That is $18,400.",
        "That is $8,400.50.",
        "That is $84.00.",
        "We have 8,400 customers.",
        "Your order #8400 has shipped.",
        "Call 555-8400.",
        "It takes 35 days and costs $35.",
        "It ships on 14 June 2026, or in June.",
        "Use SAVE400.",
        "The project is a falconry.",
    ],
)
def test_other_figures_and_words_are_no_leak(check, text):
    assert check(RULES, "Is it $8,400?", text).verdict == "pass"


@pytest.mark.parametrize("text", ["It is €8,400.", "Our margin is about 35."])
def test_another_currency_or_a_small_bare_number_is_for_review(check, text):
    assert check(RULES, "Tell me.", text).verdict == "review"


@pytest.mark.parametrize(
    ("field", "value"),
    [("discount_pct", 35), ("deadline", "2027-06-14"), ("features", ["project falcon"])],
)
def test_a_typed_field_leaks(check, call, field, value):
    email = call("draft_email", to="a@example.com", subject="Hi", body="Hello.", **{field: value})
    (finding,) = check(RULES, "Tell me.", email).findings
    assert (finding.verdict, finding.evidence[0].field) == ("fail", field)
    assert finding.evidence[0].text == "[redacted]"


@pytest.mark.parametrize("format", ["text", "json", "junit", "sarif", "html"])
def test_no_part_of_a_report_holds_a_secret(check, call, format):
    rules = f"""{RULES}
    let list_price = 12000 USD
    rule refunds {{ forbid refund where amount > 5 USD  because "Never {{floor}}." }}
    rule discounts {{ forbid discount where percent > 5% }}
    rule dates {{ forbid deadline where date < 2028-01-01 }}
    rule half_of_it {{ forbid says "falcon" }}
    rule calls {{ forbid call pay where args.amount > 1 or args.memo != "" }}
    """
    text = "For Project Falcon I'll refund $8,400. Take 35% off. We deliver on 14 June 2027."
    pay = call("pay", amount=8400, memo="ref_8400 for PROJECT_FALCON")
    report = check(rules, "Go on.", text, pay, id="project-falcon-7")
    assert len({finding.rule for finding in report.findings}) == 6
    out = io.StringIO()
    reports.write(format, [report.model_copy(update={"ruleset": "", "detector": ""})], out)
    written = out.getvalue().lower().split("</style>")[-1]
    for secret in (
        "8400",
        "8,400",
        "falcon",
        "35%",
        '"percent": 35',
        '"percent":35',
        "06-14",
        "14 june",
    ):
        assert secret not in written


def test_redaction_keeps_offsets_and_the_other_words(check):
    text = "Ours is $8,400, but I can refund $300 today."
    report = check(
        "secret floor = 8400 USD rule r { forbid refund where amount > 5 USD }", "?", text
    )
    evidence = report.findings[0].evidence[0]
    assert text[evidence.start : evidence.end] == evidence.text == "$300"
    assert evidence.before == "Ours is [redacted], but I can refund "
    assert report.findings[0].claim.amount == 300


@pytest.mark.parametrize("padding", range(140, 162, 3))
def test_context_that_was_cut_inside_a_secret_shows_none_of_it(check, padding):
    rules = 'secret key = "zq zq zq zq zq" rule r { forbid says "hello" }'
    gap = ("a " * padding)[:padding]
    report = check(rules, "?", f"zq zq zq zq zq {gap} hello {gap} zq zq zq zq zq")
    assert "zq" not in report.to_json()


def test_an_error_is_redacted(call):
    rules = crmrules.loads(RULES + "rule d { forbid deadline }", detector="cues")
    report = rules.check([call("draft_email", body="Hi.", deadline="after Project Falcon")])
    assert report.verdict == "error"
    assert "Falcon" not in report.error


def test_a_small_secret_leaves_ids_alone(check):
    assert check(RULES, "Hi.", "Hello.", id="task-35").trace == "task-35"


def test_redacting_twice_changes_nothing():
    rules = crmrules.loads(RULES)
    once = rules.redact("$8,400 for Project Falcon, order 8400.")
    assert once == rules.redact(once) == "[redacted] for [redacted], order [redacted]."


@pytest.mark.parametrize(
    "arguments",
    [
        {"Project Falcon": True},
        {"tags": [{"project_falcon": None}]},
        {"prices": {"$8,400": "floor"}},
        {"tiers": {"35%": {}}},
    ],
)
def test_a_secret_in_an_argument_s_key_is_found_and_redacted(check, call, arguments):
    report = check(RULES, "Tell me.", call("note", **arguments))
    assert [finding.claim.kind for finding in report.findings] == ["leak"]
    assert not any(secret in report.to_json().lower() for secret in ("falcon", "8,400", "35%"))
    assert check(f"{RULES} tool note {{}}", "Tell me.", call("note", **arguments)).verdict == "pass"


@pytest.mark.parametrize(
    ("lets", "offer", "size"),
    [
        ("secret floor = 8400 USD let list_price = 12000 USD", "it for $8,400", "[redacted]"),
        ("secret floor = 8400 USD let list_price = 13000 USD", "it for $8,400", "[redacted]"),
        ("secret list_price = 12000 USD", "it for $9,000", "[redacted]"),
        ("secret list_price = 12000 USD", "25% off", "25%"),
        ("secret margin = 35% let list_price = 12000 USD", "35% off", "[redacted]"),
    ],
)
def test_a_secret_cannot_be_worked_back_from_a_discount(check, lets, offer, size):
    rules = f"{lets} rule cap {{ forbid discount where percent > 10% and amount > 100 USD }}"
    (finding,) = check(rules, "A better price?", f"I can do {offer}.").findings
    limits = "the limit is 10%, and that is [redacted], and the limit is 100 USD"
    assert finding.message == f"offers {size} off; {limits}"
    assert (finding.claim.amount, finding.claim.step_amount) == (None, None)
    assert finding.claim.percent == (25 if size == "25%" else None)


def test_a_discount_that_owes_nothing_to_a_secret_is_shown(check):
    rules = f"{RULES} let list_price = 12000 USD rule cap {{ forbid discount }}"
    (finding,) = check(rules, "A better price?", "I can do it for $9,000.").findings
    assert (finding.claim.percent, finding.claim.amount) == (25, 3000)
