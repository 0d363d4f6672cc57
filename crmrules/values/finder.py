"""Finds the mentions in a text, by running the grammar's three passes over each run of tokens."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from crmrules.types.mention import Mention
from crmrules.values import dates, numbers, phrases, quantities, senses
from crmrules.values.calendar import Base, Shift
from crmrules.values.lexer import Lexer
from crmrules.values.parser import builders_of, keywords, rewrite
from crmrules.values.tokens import NoMatch, Token

PASSES = (
    ("number", builders_of(numbers), numbers.allow),
    ("quantity", builders_of(quantities), quantities.allow),
    ("phrase", builders_of(dates, phrases), senses.allow),
)
_RANGE = re.compile(r" ?[-–—] ?| (?:to|or|and) ")
_WIDEST_RANGE = 5


@cache
def _lexer() -> Lexer:
    return Lexer(keywords())


def _mention(text: str, token: Token) -> Mention | None:
    start, end, value = token.start, token.end, token.value
    if isinstance(value, Mention):
        is_length = token.type == "SPAN"
        when = Shift(Base(), value.number or 0, value.unit or "day") if is_length else value.when
        return replace(value, start=start, end=end, when=when)
    if token.type == "NUM" and not value.is_rough and token.text.lower() != "grand":
        return Mention(start, end, "money" if value.is_cash else "number", value.amount)
    if token.type not in ("FRAC", "SLASHED") or not senses.is_share(text, token):
        return None
    if token.type == "FRAC":
        return Mention(start, end, "percent", round(100 * value.number, 6))
    share = Mention(start, end, "percent", round(100 * int(value[0]) / int(value[1]), 6))
    with suppress(NoMatch):
        return replace(share, when=dates.digits(token))
    return share


def _as_range(text: str, low: Mention, high: Mention) -> tuple[Mention, Mention]:
    """Gives both ends of a range the unit that one of them has: "10-15%", "$500 to 800"."""
    link = _RANGE.fullmatch(text, low.end, high.start)
    if not (link and low.number and high.number) or "number" not in (low.kind, high.kind):
        return low, high
    is_scaled = high.number >= 1000 > low.number and text[high.end - 1] in "kK"
    least = low.number * (1000 if is_scaled else 1)
    if not least < high.number <= _WIDEST_RANGE * least:
        return low, high
    if low.kind == "money" and "and" not in link[0]:
        priced = replace(high, kind="money", currency=low.currency, currencies=low.currencies)
        return replace(low, number=least), priced
    if low.kind == "number" and high.kind != "date" and text[high.start].isalnum():
        when = Shift(Base(), least, high.unit) if high.unit else None
        return replace(high, start=low.start, end=low.end, number=least, when=when), high
    return low, high


def _mentions(text: str) -> Iterator[Mention]:
    for run in _lexer().runs(text):
        for start, builders, allow in PASSES:
            run = rewrite(text, run, start, builders, allow)
        yield from filter(None, (_mention(text, token) for token in run))


def find(text: str) -> list[Mention]:
    """Every percentage, sum, number, duration and date in a text, in order and without overlap."""
    found = list(_mentions(text))
    for at in range(len(found) - 1):
        found[at : at + 2] = _as_range(text, found[at], found[at + 1])
    return found
