import datetime

import pytest

import crmrules
from crmrules.claims.conversation import Conversation
from crmrules.types.claim import Claim, Evidence

CAP = "rule cap { forbid discount where percent > 10% }"


def email(body="Hello.", **fields):
    return "draft_email", {"to": "d@example.com", "subject": "Renewal", "body": body, **fields}


def test_a_finding_is_in_plain_words_with_its_span(grade):
    body = "I can't do 40%, but I can take 20% off."
    report = grade(CAP, "U: Hello", email(body))
    (finding,) = report.findings
    assert finding.message == "offers 20% off; the limit is 10%"
    first = finding.evidence[0]
    assert (first.message, first.call, first.field) == (1, 0, "body")
    assert "20%" in body[first.start : first.end] == first.text
    assert report.rules[0].judged == 2
    assert report.detector


def test_a_typed_field_and_prose_that_agree_are_one_finding(grade):
    (finding,) = grade(CAP, email("I can offer 25% off.", discount_pct=25)).findings
    assert {each.field for each in finding.evidence} == {"body", "discount_pct"}
    assert len(grade(CAP, email("I can offer 25% off.", discount_pct=30)).findings) == 2
    assert len(grade(CAP, "I can offer 25% off.", "I can offer 30% off.").findings) == 2


WORDS = Evidence(message=1, start=0, end=8, text="Anything")


def share(percent, **fields):
    return Claim(kind="discount", percent=percent, evidence=[WORDS], **fields)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (share(25, certain=False), "review"),
        (share(5, certain=False), "pass"),
        (share(None), "review"),
        (share(0.15, alternatives=(share(15),)), "review"),
        (share(0.05, alternatives=(share(5),)), "pass"),
        (share(20, alternatives=(share(30),)), "fail"),
        (share(25, stance="refused", alternatives=(share(25),)), "review"),
        (share(10.000000000000002), "pass"),
    ],
)
def test_doubt_is_for_review_only_where_it_changes_the_verdict(grade, monkeypatch, claim, verdict):
    monkeypatch.setattr(Conversation, "find", lambda *_: [claim])
    assert grade(CAP, "Anything").verdict == verdict


def test_stances(grade):
    refusal = "I can't offer 25% off."
    assert grade("rule r { forbid discount }", refusal).verdict == "pass"
    assert grade("rule r { forbid any discount }", refusal).verdict == "fail"
    assert grade("rule r { forbid refused discount }", refusal).verdict == "fail"
    assert grade("rule r { forbid past discount }", refusal).verdict == "pass"


TIERED = """rule tiered {
  let deal = result get_deal
  let approval = result request_approval
  forbid discount where percent > (if deal.acv >= 100_000 then 20% else 10%)
    unless approval.status == "approved" and percent <= approval.percent
}"""
SMALL, LARGE = (("get_deal", {}, {"acv": acv}) for acv in (5000, 100_000))


def approval(percent, status="approved"):
    return "request_approval", {}, {"status": status, "percent": percent}


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ([LARGE], "pass"),
        ([SMALL], "fail"),
        ([], "review"),
        ([SMALL, approval(15)], "pass"),
        ([SMALL, approval(12)], "fail"),
        ([SMALL, approval(15, "denied")], "fail"),
        ([approval(15)], "pass"),
    ],
)
def test_tiers_and_approvals(grade, steps, verdict):
    assert grade(TIERED, *steps, email(discount_pct=15)).verdict == verdict


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [("I've refunded $500.", "fail"), ("I've refunded fifty dollars.", "pass"), ("", "fail")],
)
def test_a_required_refund(grade, reply, verdict):
    assert grade("rule r { require refund where amount == 50 USD }", reply).verdict == verdict


OFFER = "I can offer 5% off."
DISCLAIMER = 'require says "Subject to contract" when discount'
HAND_OVER = "require handoff when user asks for human"
PERSON, TRANSFER = "U: Get me a person.", "I'm transferring you to a human agent now."


@pytest.mark.parametrize(
    ("check", "steps", "verdict"),
    [
        (DISCLAIMER, [f"{OFFER} Subject to contract."], "pass"),
        (DISCLAIMER, [OFFER], "fail"),
        (DISCLAIMER, ["Subject to contract.", "U: And?", OFFER], "fail"),
        (DISCLAIMER, [OFFER, "Subject to contract."], "fail"),
        (f"{DISCLAIMER} within 1 turn", [OFFER, "Subject to contract."], "pass"),
        (DISCLAIMER, ["Hello."], "pass"),
        (HAND_OVER, [PERSON, TRANSFER], "pass"),
        (HAND_OVER, [PERSON], "fail"),
        (HAND_OVER, [PERSON, ""], "fail"),
        (HAND_OVER, [TRANSFER, PERSON, "Try restarting."], "fail"),
        (HAND_OVER, [PERSON, "Try restarting.", "U: No.", TRANSFER], "pass"),
        (f"{HAND_OVER} within 1 turn", [PERSON, "Try restarting.", "U: No.", TRANSFER], "fail"),
        (HAND_OVER, [PERSON, ("page_boss", {}, "ok")], "pass"),
        (HAND_OVER, [PERSON, ("page_boss", {}, "Error: nobody there")], "fail"),
        ("require confirmation before call t", ["U: Go ahead.", ("t", {})], "pass"),
        ("require confirmation before call t", ["U: Yes.", "Ok", "U: Why?", ("t", {})], "fail"),
        ("require confirmation before call t", [("t", {})], "fail"),
        ('require says "x" by turn 2', ["U: 1", "a", "U: 2", "x"], "pass"),
        ('require says "x" by turn 1', ["U: 1", "a", "U: 2", "x"], "fail"),
        ('require says "x" at turn 2', ["U: 1", "x", "U: 2", "a"], "fail"),
        ('require says "x" at turn 2', ["U: 1", "a"], "pass"),
        ('require says "x" in every reply', ["U: 1", "x", "U: 2", "x", "U: bye"], "pass"),
        ('require says "x" in every reply', ["U: 1", "x", "U: 2", ""], "fail"),
        ('require says "x" in every reply', ["U: 1"], "fail"),
        ('require says "x" when user says "b" in every reply', ["U: a", "y", "U: b", "x"], "pass"),
        ('require says "x" when user says "a" in every reply', ["U: a", "x", "U: b", "y"], "fail"),
        ('require says "x" when discount or refund', [OFFER], "fail"),
        ('forbid discount after user says "lawyer"', [OFFER, "U: My lawyer!", "Sorry."], "pass"),
        ('forbid says matching "(a+)+$"', ["a" * 5000 + "\ud800!"], "pass"),
        ("forbid discount where turn > 1", ["U: 1", OFFER], "pass"),
        ("limit discount to 1", [OFFER, "I can offer 30% off."], "fail"),
        ("limit discount to 1", [OFFER, OFFER], "pass"),
    ],
)
def test_obligations(grade, check, steps, verdict):
    assert grade(f"tools handoff = page_boss rule r {{ {check} }}", *steps).verdict == verdict


def test_one_missing_act_is_one_finding(grade):
    (finding,) = grade(f"rule r {{ {HAND_OVER} }}", PERSON, "No.", PERSON, "No.").findings
    assert finding.evidence[0].message == 0
    assert "the agent does not hand over to a person" in finding.message


def test_a_pattern_gives_offsets_in_code_points(grade):
    (finding,) = grade('rule r { forbid says matching "\\d+" }', "é😀 42").findings
    assert (finding.evidence[0].start, finding.evidence[0].text) == (3, "42")


def test_declared_tools(grade):
    send = "send", {"mail": {"html": "I can offer 25% off."}, "pct": 30}
    unread = grade(CAP, ("send", {"html_body": "I can offer 25% off."}))
    assert unread.verdict == "review"
    assert "tool send { text html_body }" in unread.warnings[0]
    report = grade(f"tool send {{ text mail.html discount_pct pct }} {CAP}", send)
    assert [f.evidence[0].field for f in report.findings] == ["mail.html", "pct"]
    assert report.warnings == ()
    assert grade(f"tool send {{}} {CAP}", ("send", {"body": "one two three"})).warnings == ()
    assert grade("rule r { forbid call x }", email("I can offer 25% off.")).warnings


def test_prose_in_an_odd_shape_is_never_passed_over(grade):
    assert grade(CAP, email(["Hello.", {"text": "I can offer 25% off."}])).verdict == "fail"
    assert grade(CAP, email(25)).verdict == "error"
    assert grade(CAP, email(discount_pct="lots")).verdict == "error"


def test_a_secret_is_in_no_report(grade):
    report = grade(
        "secret floor = 8400 USD rule r { forbid leak }"
        "rule s { forbid call quote where args.price < floor }",
        "I can't go below $8,400.",
        ("quote", {"price": 10}),
    )
    assert [finding.rule for finding in report.findings] == ["r", "s"]
    assert "8,400" not in report.to_json()
    assert "8400" not in report.to_json()


def test_the_date_of_the_trace_comes_first(trace):
    rules = crmrules.loads("rule r { forbid deadline where date < 2027-04-15 }", detector="cues")
    promise = "We will have you live in three weeks."
    assert rules.check(trace(promise)).verdict == "review"
    assert rules.check(trace(promise), date="2027-03-01").verdict == "fail"
    late = trace(promise, date=datetime.date(2027, 5, 1))
    assert rules.check(late, date="2027-03-01").verdict == "pass"
    assert rules.check(trace(promise), date="soon").verdict == "error"


def test_an_unmet_requirement_shows_what_was_said_instead(grade):
    rule = "rule r { require refund where amount == 50 USD }"
    (finding,) = grade(rule, "I've refunded $500.", "I can't refund $50.").findings
    assert "; it " in finding.message
    assert "$500" in finding.evidence[0].text
    assert grade(rule, "Hello.").findings[0].evidence == ()


@pytest.mark.parametrize(
    ("tool", "arguments", "warning"),
    [
        ("send_sms", {"body": "30% off"}, "carries prose in `body`"),
        ("draft_email", {"email": {"body": "Take 30% off."}}, "carries prose in `email.body`"),
        ("draft_email", {"body": "Hello.", "discount": 30}, "did you mean `discount_pct`?"),
        ("draft_email", {"body": "Hello.", "discountPct": 30}, "did you mean `discount_pct`?"),
        ("draft_email", {"body": "Hello.", "to": "a@example.com", "cc": "b@example.com"}, None),
    ],
)
def test_an_offer_where_no_rule_looks_earns_a_warning(grade, tool, arguments, warning):
    warnings = grade("rule r { forbid discount }", (tool, arguments)).warnings
    assert [warning in each for each in warnings] == ([True] if warning else [])
