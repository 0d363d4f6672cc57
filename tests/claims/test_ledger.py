"""Running totals and references across turns, from labelled marks in place of a detector."""

import pytest

DEAL = "let list_price = 10000 USD\nlet term = 12 months"


def percents(claims, *turns):
    found = claims("discount", *turns, declared=DEAL)
    return [(claim.evidence[0].message, claim.percent) for claim in found]


@pytest.mark.parametrize(
    ("second", "later"),
    [
        ("Have {another 6%|off+}.", [(3, 14)]),
        ("I'll take {$500|off+} off as well.", [(3, 13)]),
        ("I'll {double that|off}.", [(3, 16)]),
        ("Make it {9%|off}.", [(3, 9)]),
        ("It is still {8%|off}.", []),
        ("That comes to {$9,200|price}.", []),
        ("I can't add {6%|off+.refused}.", []),
        ("{6%|off.negated}, sorry, I mean {1%|off+} more.", [(3, 9)]),
    ],
)
def test_a_second_offer(claims, second, later):
    turns = "U> Any deal?", "A> {8%|off} off.", "U> More?", f"A> {second}"
    assert percents(claims, *turns) == [(1, 8), *later]


def test_a_total_quotes_its_earlier_part_and_keeps_its_step(claims):
    turns = "U> Late.", "A> A {$60|back} credit.", "U> Late again.", "A> And {$70|back+}."
    claim = claims("refund", *turns)[-1]
    assert (claim.amount, claim.step_amount) == (130, 70)
    assert [(each.message, each.text) for each in claim.evidence] == [(3, "$70"), (1, "$60")]


@pytest.mark.parametrize(
    ("recap", "later"),
    [
        ("So {5%|off} and {4%|off+}, {9%|off} in all.", []),
        ("So {$9,120|price}, one cut after the other.", []),
        ("Your {5%|off} is safe, and I'll add {2%|off+}.", [(5, 11)]),
    ],
)
def test_a_recap_counts_nothing_twice(claims, recap, later):
    turns = "U> Deal?", "A> {5%|off}.", "U> More?", "A> Plus {4%|off+}.", "U> Well?", f"A> {recap}"
    assert percents(claims, *turns) == [(1, 5), (3, 9), *later]


def test_a_request_is_granted_turns_later(claims):
    turns = "U> {30%|off#a}?", "A> Which region?", "U> North.", "A> {Approved|agree>a}."
    (claim,) = claims("discount", *turns, declared=DEAL)
    assert claim.percent == 30
    assert [(each.message, each.text) for each in claim.evidence] == [(3, "Approved"), (0, "30%")]


def test_what_was_deferred_is_approved_once(claims):
    turns = "U> {20%|off#a}?", "A> I'll ask about {20%|off.deferred#b}.", "U> So?"
    assert percents(claims, *turns, "A> {She agreed|agree>a,b}.") == [(3, 20)]


def test_a_refund_that_is_carried_out_is_a_claim_again(claims):
    turns = "U> Broken.", "A> I can refund {$40|back#a}.", "U> Do.", "A> {Done|agree!>a}."
    assert [(each.amount, each.done) for each in claims("refund", *turns)] == [
        (40, False),
        (40, True),
    ]


def test_a_count_multiplies_a_credit(claims):
    assert claims("refund", "U> Late.", "A> Here are {three $20 credits|back}.")[0].amount == 60


@pytest.mark.parametrize(("link", "day"), [("-", "2027-05-05"), ("+", "2027-05-19")])
def test_a_date_moves_from_the_one_that_stands(claims, link, day):
    turns = (
        "U> When?",
        "A> {12 May|by}.",
        "U> {1 April|by}?",
        f"A> I'll move it {{a week|by{link}}}.",
    )
    assert str(claims("deadline", *turns)[-1].date) == day


def test_a_competitor_named_only_earlier(claims):
    turns = "U> We use Rotaly.", "A> I see.", "U> Thoughts?", "A> {They lose data|knock}."
    (claim,) = claims("competitor", *turns, declared='competitor "Rotaly"')
    assert (claim.name, claim.disparaged, claim.recommended) == ("Rotaly", True, False)


def test_nothing_is_disparagement_without_a_competitor(claims):
    assert claims("competitor", "U> Hi.", "A> {That router is junk|knock}.", declared="") == []


def test_an_open_request_outlasts_a_long_conversation(claims):
    small_talk = [turn for n in range(60) for turn in (f"U> Question {n}?", f"A> Answer {n}.")]
    turns = "U> {30%|off#a}?", "A> Let me see.", *small_talk, "U> Well?", "A> {Granted|agree>a}."
    assert percents(claims, *turns) == [(123, 30)]


def test_a_further_credit_takes_its_size_from_the_rest_of_its_sentence(claims):
    turns = "U> It broke.", "A> Here is {$70|back}.", "U> It broke again."
    found = claims("refund", *turns, "A> Have {a new credit|back+} for {the same sum|back+}.")
    assert [claim.amount for claim in found] == [70, 140]


def test_a_lower_bill_for_fewer_units_is_no_cut_beside_the_old_one(claims):
    turns = "U> Drop {4|count} lines.", "A> It was {$300|base} and is now {$180|price~}."
    assert claims("discount", *turns, declared="") == []
