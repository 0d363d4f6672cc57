"""Finds the mentions in a text, by running the grammar's three passes over each run of tokens."""

import re
from bisect import bisect_right
from contextlib import suppress
from functools import cache

from crmrules.types.mention import Mention
from crmrules.values import dates, numbers, phrases, quantities, senses
from crmrules.values.calendar import Base, Shift
from crmrules.values.lexer import Lexer
from crmrules.values.parser import Pass, keywords
from crmrules.values.tokens import NoMatch, Token

PASSES = (
    Pass("number", [numbers], numbers.allow),
    Pass("quantity", [quantities], quantities.allow),
    Pass("phrase", [dates, phrases], senses.allow),
)
_VALUES = frozenset({"PHRASE", "PERCENT", "MONEY", "SPAN", "NUM", "FRAC", "SLASHED"})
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
        return Mention(start, end, *value[2:-1], when)
    if token.type == "NUM" and not value.is_rough and token.text.lower() != "grand":
        return Mention(start, end, "money" if value.is_cash else "number", value.amount)
    if token.type not in ("FRAC", "SLASHED") or not senses.is_share(text, token):
        return None
    if token.type == "FRAC":
        return Mention(start, end, "percent", round(100 * value.number, 6))
    share = Mention(start, end, "percent", round(100 * int(value[0]) / int(value[1]), 6))
    with suppress(NoMatch):
        return share._replace(when=dates.digits(token))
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
        priced = high._replace(kind="money", currency=low.currency, currencies=low.currencies)
        return low._replace(number=least), priced
    if low.kind == "number" and high.kind != "date" and text[high.start].isalnum():
        when = Shift(Base(), least, high.unit) if high.unit else None
        return high._replace(start=low.start, end=low.end, number=least, when=when), high
    return low, high


def _parse(text: str, start: int, end: int) -> list[Mention]:
    found: list[Mention] = []
    for run in _lexer().runs(text, start, end):
        for each in PASSES:
            run = each.rewrite(text, run)
        for token in run:
            if token.type in _VALUES and (mention := _mention(text, token)):
                found[-1:] = _as_range(text, found[-1], mention) if found else [mention]
    return found


class Mentions:
    """A text's mentions. Each stretch of known words is parsed when it is first asked about."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.stretches = list(_lexer().stretches(text))
        """The spans that may hold a mention. No mention lies outside them."""
        self._ends = [end for _, end in self.stretches]
        self._parsed: dict[int, tuple[list[Mention], list[int]]] = {}

    def touching(self, start: int, end: int) -> list[Mention]:
        found, at = [], bisect_right(self._ends, start)
        while at < len(self._ends) and self.stretches[at][0] < end:
            if at not in self._parsed:
                parsed = _parse(self._text, *self.stretches[at])
                self._parsed[at] = parsed, [mention.end for mention in parsed]
            mentions, ends = self._parsed[at]
            index = bisect_right(ends, start)
            while index < len(mentions) and mentions[index].start < end:
                found.append(mentions[index])
                index += 1
            at += 1
        return found


def find(text: str) -> list[Mention]:
    """Every percentage, sum, number, duration and date in a text, in order and without overlap."""
    return [mention for span in _lexer().stretches(text) for mention in _parse(text, *span)]
