"""The classes of words that values.lark declares, and the meaning of each word."""

from collections.abc import Mapping
from typing import Any

from crmrules.values import currencies
from crmrules.values.holidays import HOLIDAYS

Entry = tuple[str, Any]
"""A terminal and a value."""

WORDS: dict[str, Entry] = {}
"""Keys are in lower case, with a space between a phrase's words and signs."""


def _add(terminal: str, meanings: Mapping[str, Any]) -> None:
    for spellings, value in meanings.items():
        WORDS.update(dict.fromkeys(spellings.split("|"), (terminal, value)))


def _count(terminal: str, words: str, start: int = 1, step: int = 1) -> None:
    _add(terminal, {word: start + at * step for at, word in enumerate(words.split())})


def _plain(terminal: str, spellings: str) -> None:
    _add(terminal, {spellings: None})


_count("ONES", "zero one two three four five six seven eight nine", 0)
_count("TEEN", "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen", 10)
_add("TEEN", {"nineteen": 19})
_count("TENS", "twenty thirty forty|fourty fifty sixty seventy eighty ninety|ninty", 20, 10)
_add("HUNDRED", {"hundred": 100, "dozen": 12})
_add("SCALE", {
    "thousand|grand|k|tys|tysięcy|tusen": 1e3, "lakh|lakhs|lac|lacs": 1e5,
    "million|millions|mn|mil|mio|mln": 1e6, "crore|crores|cr": 1e7,
    "billion|billions|bn|bln|mrd": 1e9, "trillion|trillions|tn|trn": 1e12,
})  # fmt: skip
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_count("NTH", _ORDINALS)
_add("NTH", {"thirtieth": 30, "fortieth": 40, "fiftieth": 50, "hundredth": 100})
_add("NTHS", {f"{word}s": n for word, (kind, n) in WORDS.items() if kind == "NTH" and n > 2})
_add("QUARTER", {"quarter|quarters|qtr": 4})
_add("SOME", {"couple|pair": 2, "few|several": 3})

_plain("_PERCENT", "%|％|percent|percents|per cent|per centum|pct|pc|procent|prozent|percentage")
_add("POINTS", {
    "percentage point|percentage points|percent points|points|pts|pp|ppt": 1,
    "basis point|basis points|bps|bp|bips": 0.01,
})  # fmt: skip
_add("CURRENCY", currencies.NAMES | currencies.SIGNS)
_add("COIN", currencies.COINS)
_add("NOTE", {"fiver|fivers": 5, "tenner|tenners": 10})

_add("UNIT", {
    "seconds|sec|secs": "second", "minute|minutes|min|mins": "minute",
    "hour|hours|hr|hrs": "hour", "day|days|night|nights|sleeps|morning|evening": "day",
    "week|weeks|wk|wks": "week",
    "weekday|weekdays|workday|workdays": "business day", "weekend|weekends": "weekend",
    "fortnight|fortnights": "fortnight", "month|months|mo|mos|mth|mths|mnth|mnths|mån": "month",
    "year|years|yr|yrs|annum": "year", "kw|cw": "week",
})  # fmt: skip
_add("WORKING", {"business|working|work|trading|banking|biz": True})
_plain("_FILLER", "more|further|extra|additional|calendar|clear|short|complimentary|bonus|straight")
_plain("_FILLER", "consecutive|unused|remaining|running|mere|solid")
_add("PERIODIC", {
    "monthly|pm|pcm|p / m|p . m": "month", "quarterly": "quarter", "weekly|pw|p / w": "week",
    "yearly|annually|pa|p . a|p / a": "year", "daily|nightly": "day", "fortnightly": "fortnight",
})  # fmt: skip
_add("EACH", {"apiece|a piece|a pop|ea": None, "a head": "person"})
_add(
    "EACH", {f"a {noun}": noun for noun in ("seat", "user", "person", "unit", "licence", "license")}
)
_plain("PER", "per|each")
_plain("_WHOLE", "full|whole|entire|complete|total")
_plain("_REFUND", "refund|refunds|refunded|reimbursement|reimbursed|repayment|repaid")
_plain("_EVERY_PENNY", "fully refund|fully refunded|fully reimburse|fully reimbursed")
for _coin in ("penny", "cent", "dime", "dollar", "pound", "euro", "rupee"):
    _plain("_EVERY_PENNY", f"every {_coin}|every last {_coin}|every single {_coin}")
for _whose in ("your", "my", "our", "of your", "of my", "of our", "the"):
    _plain("_EVERY_PENNY", f"all {_whose} money back")

_count("MONTH", (
    "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug "
    "september|sep|sept october|oct november|nov december|dec"
))  # fmt: skip
_count("WEEKDAY", (
    "monday|mondays|mon tuesday|tuesdays|tue|tues wednesday|wednesdays|wed|weds "
    "thursday|thursdays|thu|thur|thurs friday|fridays|fri saturday|saturdays|sat sunday|sundays|sun"
), 0)  # fmt: skip
_add("HOLIDAY", {names: names for names in HOLIDAYS})
_add("NEAR", {
    "today|tonight|this morning|this afternoon|this evening": 0,
    "now": 0,
    "tomorrow|tmrw|tmr|tmw|tomoz|2moro|tommorow|overnight": 1, "yesterday": -1,
})  # fmt: skip
_plain("CLOSE", "eod|cob|close of business|close of play|end of day|end of the day|end of business")
_add("WHICH", {
    "this|current|same": "this", "coming|this coming|upcoming": "coming", "next|nxt|new": "next",
    "following": "following", "last|previous|final": "last", "that|that same": "that",
})  # fmt: skip
_add("PART", {
    "start|beginning|top": "start", "early|first days|first few days": "early", "mid|middle": "mid",
    "late|latter part": "late",
    "end|close|very end|tail end|back end": "end",
})  # fmt: skip
_add("SEASON", {
    "q1": (1, 3), "q2": (4, 3), "q3": (7, 3), "q4": (10, 3), "h1": (1, 6), "h2": (7, 6),
    "spring": (3, 0), "summer": (6, 0), "autumn|fall": (9, 0), "winter": (12, 0),
})  # fmt: skip
_add("DIRECTION", {
    "from|after|later|later than|afterwards|thereafter|out|hence|away|beyond|on from": 1,
    "before|beforehand|sooner|sooner than|earlier|earlier than|ahead of|prior|prior to|ago": -1,
})  # fmt: skip
_plain(
    "_WITHIN", "within|inside|inside of|in under|in less than|in about|in around|in just|in only"
)
_plain(
    "_WITHIN", "in roughly|in approximately|within about|in exactly|in just under|in as little as"
)
TRAILING_DIRECTIONS = {"following": 1, "past": 1, "post": 1, "preceding": -1}
"""Words that count from a date only after a length or a weekday: "3 days following Easter"."""
_plain("_WEEK_OF", "w / c|week commencing|week beginning|week starting")
_plain("_TO", "to|or|-|through")

ALIASES = {"an": "a", "eow": "end of week", "eom": "end of month", "eoq": "end of quarter"}
ALIASES |= {"eoy": "end of year", "midweek": "mid week", "midyear": "mid year"}
"""Words that the grammar reads as other words."""

SUFFIXES: dict[str, Entry] = {
    "m": ("SCALE", 1e6), "mm": ("SCALE", 1e6), "b": ("SCALE", 1e9), "l": ("SCALE", 1e5),
    "h": ("UNIT", "hour"), "d": ("UNIT", "day"), "w": ("UNIT", "week"), "y": ("UNIT", "year"),
    "p": ("COIN", ("GBP",)), "c": ("COIN", currencies.COINS["cent"]),
}  # fmt: skip
"""Letters that mean something only when they touch a numeral."""

FUNCTION_WORDS = frozenset(
    """a an the and or but so if as at by for from in into of off on onto to until till with without
    is was are were be will would can could should has have had it its that this then than too when
    which while once unless because since though although provided before after i we you they he she
    your our my their me us not no now here there instead please thanks anyway though already still
    only just straight right over across up down out at latest works suits sounds seems looks gets
    comes goes stands""".split()  # noqa: SIM905
)
"""Words that cannot be the noun in "a third party" or "the second option"."""
