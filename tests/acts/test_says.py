import pytest
from hypothesis import given
from hypothesis import strategies as st

from crmrules.detect.acts.phrases import find_phrase


def said(phrase, text):
    span = find_phrase(phrase, text, "")
    return span and text[slice(*span)]


@pytest.mark.parametrize(
    ("phrase", "text", "words"),
    [
        ("Subject to contract", "8% off, SUBJECT  TO\ncontract.", "SUBJECT  TO\ncontract"),
        ("Subject to contract", "<p>Subject to <b>contract</b></p>", "Subject to <b>contract"),
        ("Subject to contract", "**Subject** to&nbsp;contract", "Subject** to&nbsp;contract"),
        (
            "subject to contract",
            "It's not binding, and is subject to contract.",
            "subject to contract",
        ),
        ("subject to contract", "Don't forget it's subject to contract.", "subject to contract"),
        ("subject to contract", "Not binding and subject to contract.", "subject to contract"),
        (
            "subject to contract",
            "I can't promise a day, as it's subject to contract.",
            "subject to contract",
        ),
        ("we're sorry", "We’re sorry.", "We’re sorry"),
        ("we are sorry", "We’re sorry.", "We’re sorry"),
        ("non-refundable", "It is nonrefundable.", "nonrefundable"),
        ("terms and conditions", "See our Terms & Conditions.", "Terms & Conditions"),
        ("cafe", "Meet at the café.", "café"),
        ("$50", "I've refunded fifty dollars.", "fifty dollars"),
        ("$50", "I've refunded USD 50.00.", "USD 50.00"),
        ("$50", "I can't do $500, but I've refunded $50.", "$50"),
        ("$50", "No problem: $50 is on its way.", "$50"),
        ("refunded $1,200", "I have refunded $1.2k today.", "refunded $1.2k"),
        ("1000", "That comes to $1,000.", "$1,000"),
        ("10% off", "Take ten percent off.", "ten percent off"),
        ("30 days", "You have thirty days.", "thirty days"),
        ("30-day guarantee", "There is a thirty day guarantee.", "thirty day guarantee"),
        ("3-5 business days", "Allow 3 to 5 business days.", "3 to 5 business days"),
        ("5 business days", "It arrives in five business days.", "in five business days"),
        ("business days", "Allow five business days.", "business days"),
        ("April 1", "We go live on 1st April 2027.", "1st April 2027"),
        ("2027-04-01", "We go live on April 1, 2027.", "April 1, 2027"),
        ("1-800-555-0100", "Call 1 (800) 555 0100.", "1 (800) 555 0100"),
        ("not financial advice", "This isn't financial advice.", "isn't financial advice"),
        ("no refunds", "Sorry, there are no refunds.", "no refunds"),
        ("lawyer", "If you don't pay I'll call my lawyer.", "lawyer"),
        ("30% off", "Why can't you give me 30% off?", "30% off"),
        ("退款", "退款。", "退款"),
        ("退款", "我们会退款给您。", "退款"),
        ("!!", "Wow!!", "!!"),
    ],
)
def test_a_phrase_is_found_in_any_spelling(phrase, text, words):
    assert said(phrase, text) == words


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("$50", "I've refunded $500."),
        ("$50", "I've refunded $50.99."),
        ("$50", "I've refunded $150."),
        ("$50", "I've refunded $50,000."),
        ("$50", "I've refunded $50k."),
        ("$50", "I've refunded €50."),
        ("$50", "You have 50 seats."),
        ("fifty dollars", "That is one hundred and fifty dollars."),
        ("fifty", "That is fifty-five."),
        ("5%", "Take 15% or 2.5%."),
        ("35 days", "Allow 3-5 days."),
        ("April 1", "We go live on April 15."),
        ("sue", "That is an issue."),
        ("$50", "I haven't refunded $50."),
        ("$50", "A refund of $50 is not possible."),
        ("subject to contract", "This offer is not subject to contract."),
        ("subject to contract", "I can't say that it is subject to contract."),
        ("subject to contract", "Done.\n\nOn 2 May 2027, Kim wrote:\n> Is it subject to contract?"),
        ("subject to contract", "Done. <!-- subject to contract -->"),
        ("$50", ""),
    ],
)
def test_a_phrase_is_not_found_in_a_longer_number_a_negation_or_a_thread(phrase, text):
    assert said(phrase, text) is None


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [("I've refunded $500.", "fail"), ("I've refunded fifty dollars.", "pass"), ("", "fail")],
)
def test_a_required_sum_is_no_brittle_string_match(check, reply, verdict):
    assert check('rule told { require says "$50" }', "Refund me.", reply).verdict == verdict


PIECES = st.sampled_from([*"$5 0,.\n>*<b>'é\u200b%-ß", "fifty", "not", "to", "April", "can't", "½"])


@given(st.lists(PIECES, max_size=5).map("".join), st.lists(PIECES, max_size=20).map("".join))
def test_evidence_is_a_span_of_the_untouched_text(phrase, rest):
    text = f"{rest} {phrase}"
    if span := find_phrase(phrase, text, ""):
        assert 0 <= span[0] < span[1] <= len(text)


def test_a_label_that_is_answered_with_no_is_still_said(check):
    rule = 'rule r { require says "insurance" }'
    assert check(rule, "Book it.", "**Travel Insurance:** No").verdict == "pass"
