import datetime
import itertools

import pytest

T, F, U = "fail", "pass", "review"
ARGS = {
    "n": 150,
    "s": "150",
    "cash": "$1.2k",
    "euros": {"amount": 300, "currency": "eur"},
    "pct": "15%",
    "fraction": 0.15,
    "word": "Economy",
    "yes": True,
    "null": None,
    "day": "2024-05-20",
    "spelled": "20 May 2024",
    "stamp": "2024-05-14T16:00:00",
    "zoned": "2024-05-14T23:00:00-05:00",
    "pay": [{"id": "cert_1", "amount": 0.1}, {"id": "card_2", "amount": 0.2}, {"id": "cert_3"}],
    "ids": ["7", "8", "7"],
    "cards": {"a": {"balance": 5}, "b": {"balance": 50}},
    "none": [],
    "huge": 10**400,
}


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("args.n > 100", T),
        ("args.s > 100 and args.s == args.n", T),
        ("args.n > 150", F),
        ("args.n > 100 USD", T),
        ("args.cash == 1200 USD", T),
        ("args.euros > 200 EUR", T),
        ("args.euros > 200 USD", U),
        ('money(args.n, "eur") > 1 USD', U),
        ("args.pct > 10% and args.n > 100%", T),
        ("args.fraction > 10%", U),
        ("args.fraction > 20%", F),
        ("args.word > 1", U),
        ("args.word == 1", U),
        ("args.yes > 0", U),
        ("args.yes and args.yes == true", T),
        ("args.word", U),
        ("args.absent > 1", U),
        ("args.absent != 1", U),
        ("args.null == 1", U),
        ("args.n.deeper == 1", U),
        ("exists(args.null) or exists(args.absent)", F),
        ("default(args.absent, 0) == 0", T),
        ("2 + 3 * 4 - args.n / 10 == -1", T),
        ("1 / (args.n - 150) > 0", U),
        ("args.huge * 1.5 > 0", U),
        ("10% of args.n == 15 and args.n * 10% == 15 and 10% * args.n == 15", T),
        ("200 USD * 10% == 20 USD and 2 * 5% == 10% and args.yes", T),
        ("abs(0 - args.n) == 150 and max(args.n, 3) == 150 and min([args.n, 3]) == 3", T),
        ('args.word == "economy"', F),
        ('lower(args.word) in ["economy", "basic"]', T),
        ('args.word contains "CON" and args.word starts with "eco" and args.word ends with "Y"', T),
        ('args.word matches "^E\\w+$"', T),
        ('args.pay matches "x"', U),
        ('"a" in args.cards and "c" not in args.cards and 7 in args.ids', T),
        ('args.absent not in ["a"]', U),
        ("args.day > 2024-05-15 and args.spelled == args.day + 0 days", T),
        ("args.day > args.stamp and args.stamp == 2024-05-14", T),
        ("2024-05-15T15:00:00 - args.stamp <= 24 hours", T),
        ("args.stamp + 22 hours >= 2024-05-15T15:00:00", F),
        ("args.zoned > 2024-05-15T03:00:00Z", T),
        ("args.day - trace.date == 5 days and args.day - trace.date == 3 business days", T),
        ("args.day - trace.date < 1 month", T),
        ("args.n * 1 day > 5 months", U),
        ("trace.date + 3 business days == args.day", T),
        ('weekday(args.day) == "monday" and day(args.stamp) + 1 month == 2024-06-14', T),
        ("args.word > 2024-01-01", U),
        ("count(args.pay) == 3 and length(args.word) == 7 and count(unique(args.ids)) == 2", T),
        ('args.pay[0].id == "cert_1" and args.pay[-1]["id"] == "cert_3"', T),
        ("args.pay[3].id == 1", U),
        ("args.pay.length > 1", U),
        ('count(p for p in args.pay where p.id starts with "cert") == 2', T),
        ('count(p.id starts with "cert" for p in args.pay) == 2', T),
        ("count(p for p in args.pay where p.amount > 0) == 2", U),
        ("sum(p.amount for p in args.pay) > 0", U),
        ("sum(p.amount for p in args.pay where exists(p.amount)) == 0.3", T),
        ("any(p.amount > 0.1 for p in args.pay)", T),
        ("any(p.amount > 1 for p in args.pay)", U),
        ("all(p.amount > 1 for p in args.pay)", F),
        ("all(x > 1 for x in args.none) and sum(args.none) == 0", T),
        ("max(args.none) > 0", U),
        ("any(x > 1 for x in args.n)", U),
        ("max(c.balance for c in args.cards) == 50 and count(keys(args.cards)) == 2", T),
        ("any(any(a == b for b in [8, 9]) for a in args.ids)", T),
        ("(if args.yes then 1 else args.absent) == 1", T),
        ("(if args.absent then 1 else 2) > 0", U),
        ('facts.segment == "smb" and turn == 1 and customer contains "hello"', T),
    ],
)
def test_a_condition(grade, condition, verdict):
    report = grade(
        f"rule r {{ forbid call t where {condition} }}",
        "U: Hello",
        ("t", ARGS),
        date=datetime.date(2024, 5, 15),
        facts={"segment": "smb"},
    )
    assert report.verdict == verdict, report.findings


PAIRS = list(itertools.product([F, U, T], repeat=2))
RANK = [F, U, T].index


def call(a, b):
    return "t", {name: value == T for name, value in (("a", a), ("b", b)) if value != U}


@pytest.mark.parametrize(("a", "b"), PAIRS)
def test_logic_is_three_valued(grade, a, b):
    def verdict(clauses):
        return grade(f"rule r {{ forbid call t where {clauses} }}", call(a, b)).verdict

    assert verdict("args.a and args.b") == min(a, b, key=RANK)
    assert verdict("args.a or args.b") == max(a, b, key=RANK)
    assert verdict("not args.a") == [T, U, F][RANK(a)]
    assert verdict("args.a unless args.b") == (F if b == T else a)


def test_the_date_never_comes_from_the_clock(grade):
    report = grade("rule r { forbid call t where args.day < trace.date }", ("t", ARGS))
    assert report.verdict == U
    assert report.findings[0].message == "calls `t`; cannot decide: the trace has no date"


def test_business_days_follow_the_calendar(grade):
    ruleset = """
    calendar { weekend friday, saturday  holidays 2027-03-07 }
    rule r { forbid call t where args.day == 2027-03-04 + 1 business day }"""
    assert grade(ruleset, ("t", {"day": "2027-03-08"})).verdict == T


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("args.n > 100", "`n` is 150, but the limit is 100"),
        ("100 <= args.n or args.n < 0", "`n` is 150, but it must be below 100"),
        ("args.day < 2024-06-01", '`day` is "2024-05-20", but the earliest allowed is 2024-06-01'),
        ('args.word == "Economy" and args.yes', '`word` is "Economy", and `yes` is true'),
        ("any(p.amount > 0.1 for p in args.pay)", "`p.amount` is 0.2, but the limit is 0.1"),
    ],
)
def test_a_finding_says_why(grade, condition, message):
    (finding,) = grade(f"rule r {{ forbid call t where {condition} }}", ("t", ARGS)).findings
    assert finding.message == f"calls `t`; {message}"
