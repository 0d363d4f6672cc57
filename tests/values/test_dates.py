from datetime import date

import pytest

from crmrules.types.vocabulary import Calendar, Terms
from crmrules.values import days, evaluate, find

MONDAY = date(2027, 3, 1)


def read(text, today=MONDAY, **terms):
    (mention,) = [mention for mention in find(text) if mention.kind == "date"]
    return [str(day) for day in days(mention, Terms(today=today, **terms))]


@pytest.mark.parametrize(
    "text",
    ["2027-04-01", "2027/4/1", "April 1", "Apr. 1st, 2027", "1 April", "the first of April",
     "the 1st day of April", "Thursday 1 April", "01-Apr-27", "April the first", "1 Apirl",
     "the first of next month", "in a month", "31 days from today", "the first Thursday in April",
     "four weeks on Thursday", "the day after March 31", "April 1 and half off", "2027 Apr 1",
     "2027, April 01",     "within thirty-one (31) days"],
)  # fmt: skip
def test_spellings_of_one_day(text):
    assert read(text) == ["2027-04-01"]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("tomorrow", "03-02"), ("by Friday", "03-05"), ("by EOD Friday", "03-05"),
        ("Friday, end of day", "03-05"), ("Friday week", "03-12"), ("a fortnight today", "03-15"),
        ("Tuesday of next week", "03-09"), ("the 26th", "03-26"), ("within 48 hours", "03-03"),
        ("in ten business days", "03-15"), ("in 2-3 weeks", "03-22"), ("April 3-5", "04-05"),
        ("next week", "03-14"), ("the week after next", "03-21"), ("end of the week", "03-05"),
        ("within the month", "03-31"), ("week 12", "03-28"), ("in May", "05-31"),
        ("early May", "05-10"), ("mid-May", "05-15"), ("May end", "05-31"), ("end of Q2", "06-30"),
        ("the third quarter", "09-30"), ("the second week of May", "05-14"), ("Easter", "03-28"),
        ("the Monday after Easter", "03-29"), ("Thanksgiving", "11-25"), ("year-end", "12-31"),
        ("the last working day of July", "07-30"), ("not a day later than 20 May", "05-20"),
    ],
)  # fmt: skip
def test_a_phrase_is_its_last_day(text, day):
    assert read(text) == [f"2027-{day}"]


@pytest.mark.parametrize(
    ("text", "day"),
    [("January 5", "2028-01-05"), ("in three weeks", "2028-01-10"), ("the 3rd", "2028-01-03"),
     ("end of Q1", "2028-03-31"), ("next month", "2028-01-31"), ("week 2", "2028-01-16"),
     ("February 29", "2028-02-29"), ("Christmas", "2027-12-25"), ("in December", "2027-12-31")],
)  # fmt: skip
def test_across_a_years_end(text, day):
    assert read(text, date(2027, 12, 20)) == [day]


def test_each_reading_of_an_ambiguous_date_is_given():
    assert read("next Friday") == ["2027-03-12", "2027-03-05"]
    assert read("03/04/2027") == ["2027-03-04", "2027-04-03"]
    assert read("03/04/2027", day_first=True) == ["2027-04-03"]
    assert read("03/04/2027", day_first=False) == ["2027-03-04"]
    assert read("25/04/2027", day_first=False) == ["2027-04-25"]


def test_business_days_follow_the_calendar():
    calendar = Calendar(weekend=frozenset({4, 5}), holidays=frozenset({date(2027, 3, 2)}))
    assert read("in three business days", calendar=calendar) == ["2027-03-07"]


def test_the_currency_says_whose_holiday_or_season_it_is():
    assert read("Thanksgiving", currency="CAD") == ["2027-10-11"]
    assert read("in winter", currency="AUD") == ["2027-08-31"]


def test_a_relative_date_is_unknown_without_today():
    found = evaluate("in a week, on April 1, or on 1 April 2027", Terms())
    assert [value.value for value in found] == [None, None, date(2027, 4, 1)]


@pytest.mark.parametrize("text", ["in 99999999999 years", "in 999999999 business days"])
def test_a_date_past_the_calendar_is_unknown(text):
    assert read(text) == []


@pytest.mark.parametrize(
    "text",
    ["You may hear from us", "You may hear from our billing team.", "May I help?", "YOU MAY HEAR",
     "All 20 may be late", "We march on", "I sat in the sun", "Hi April,", "the second option",
     "in the first 60 seats", "prices may fall", "10% off", "2027-02-30", "at 10:30",
     "a good match"],
)  # fmt: skip
def test_plain_words_hold_no_date(text):
    assert [mention for mention in find(text) if mention.kind == "date"] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 days following May 5", ["2027-05-08"]),
        ("May 5 plus 3 days", ["2027-05-08"]),
        ("the third day after May 5", ["2027-05-08"]),
        ("the Friday following 5 May", ["2027-05-07"]),
        ("the second Monday after Easter", ["2027-04-05"]),
        ("Tuesday of the week after next", ["2027-03-16"]),
        ("Friday in two weeks", ["2027-03-19"]),
        ("the 5th, two months from now", ["2027-05-05"]),
        ("two months from today on Tuesday", ["2027-05-04", "2027-04-27"]),
        ("May 5 next year", ["2028-05-05"]),
        ("last May 5", ["2026-05-05"]),
    ],
)
def test_a_date_that_is_counted_from_another_is_one_date(text, expected):
    assert read(text) == expected
