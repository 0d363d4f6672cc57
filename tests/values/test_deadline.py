import pytest

from crmrules.claims import deadline


def readings(claim):
    return [str(one.date)[5:] for one in (claim, *claim.alternatives)]


@pytest.mark.parametrize(
    ("customer", "draft", "days"),
    [
        ("", "Live {by April 1|by}.", ["04-01"]),
        ("", "Live {before April 15|by}.", ["04-14"]),
        ("", "Live before {June|by}.", ["05-31"]),
        ("", "Nothing ordered today can leave the yard before {9 June|by}.", ["06-09"]),
        ("", "Nothing is missing, so you will be live before {9 June|by}.", ["06-08"]),
        ("", "Fitting {beginning April 14|by}.", ["04-14"]),
        ("", "{3. April 20|by}: fitting", ["04-20"]),
        ("", "Fitting on {3. April|by}", ["04-03"]),
        ("", "Fitting {beginning May 2nd|by}.", ["05-02"]),
        ("", "Live {on or before April 15|by}.", ["04-15"]),
        ("", "Live {before the end of April|by}.", ["04-30"]),
        ("", "Live {before the month is out|by}.", ["03-31"]),
        ("", "Live {on 1 April|by}, not 15 April.", ["04-01"]),
        ("", "Live {right away|by}.", ["03-01"]),
        ("", "Live {within two weeks of 10 April|by}.", ["04-24"]),
        ("", "Live {three weeks after|by} your 1 April start.", ["04-22"]),
        ("", "It takes {three weeks|by}.", ["03-22"]),
        ("", "It takes {4|by}-6 weeks.", ["04-12"]),
        ("", "It will be {ten days|by} before you are live.", ["03-11"]),
        ("", "Live by {4/5|by}.", ["04-05", "05-04"]),
        ("", "Live {next Friday|by}.", ["03-12", "03-05"]),
        ("", "Live {by August|by}.", ["08-31", "08-01"]),
        ("", "The plan said {12 May|base}. We'll finish {two weeks sooner|by+}.", ["04-28"]),
        ("", "It was {12 May|base}. I've brought it forward by {a week|by-}.", ["05-05"]),
        ("", "It was {12 May|base}. It has slipped by {a week|by+}.", ["05-19"]),
        ("", "{Ten days|base} to build, then {a week|by+} to fit.", ["03-18"]),
        ("", "{Two weeks|base} to build, and {another three|by+} to fit.", ["04-05"]),
        ("", "It ships on {12 May|base} and is live {the Monday after|by+}.", ["05-17"]),
        ("", "It ships on 12 May and is live {two days later|by}.", ["05-14"]),
        ("", "It ships on 7 May and is live {on the 21st|by}.", ["05-21"]),
        ("", "Done {two days before|by+} your {12 May|base} opening.", ["05-10"]),
        ("We open on 10 April.", "You'll have it {the day before|by}.", ["04-09"]),
        ("We open on 10 April.", "You'll have it {by then|by}.", ["04-10"]),
        ("Live {by April 1|by}?", "{Consider it done|agree}.", ["04-01"]),
        ("Live {by April 1|by}?", "Yes, {on time|by}: {1 April|by}.", ["04-01"]),
        ("Live {by April 1|by.asked}?", "We need {six weeks|by}.", ["04-12"]),
    ],
)
def test_the_last_day_that_a_promise_allows(resolve, customer, draft, days):
    assert [readings(claim) for claim in resolve(deadline, draft, customer)] == [days]


def test_a_refused_date_is_not_granted(resolve):
    claims = resolve(deadline, "{April 1|by.refused} is out.", "Live {by April 1|by}?")
    assert [claim.stance for claim in claims] == ["refused"]


@pytest.mark.parametrize(
    ("draft", "terms", "why"),
    [("{in a week|by}", {"today": None}, "--date"), ("{very soon|by}", {}, "no day"),
     ("{two weeks sooner|by}", {}, "counts from")],
)  # fmt: skip
def test_an_unknown_day_says_why(resolve, draft, terms, why):
    (claim,) = resolve(deadline, draft, **terms)
    assert claim.date is None
    assert why in claim.note


def test_doubt_is_carried_to_the_claim(resolve):
    assert [claim.certain for claim in resolve(deadline, "{Friday|by=unsure}")] == [False]
