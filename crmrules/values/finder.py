"""Finds the mentions in a text, by running the grammar's three passes over each run of tokens."""

from bisect import bisect_left, bisect_right
from contextlib import suppress
from functools import cache
from operator import attrgetter

from crmrules.types.mention import Mention
from crmrules.values import dates, numbers, phrases, quantities, rates, senses
from crmrules.values.calendar import Base, Shift
from crmrules.values.joins import join
from crmrules.values.lexer import Lexer
from crmrules.values.parser import Pass, keywords
from crmrules.values.tokens import NoMatch, Symbol

PASSES = (
    Pass("number", [numbers], numbers.allow),
    Pass("quantity", [quantities], quantities.allow),
    Pass("phrase", [dates, phrases, rates], senses.allow),
)
_VALUES = frozenset({"PHRASE", "PERCENT", "MONEY", "SPAN", "NUM", "FRAC", "SLASHED"})


@cache
def _lexer() -> Lexer:
    return Lexer(keywords())


def _mention(text: str, token: Symbol) -> Mention | None:
    start, end, value = token.start, token.end, token.value
    if isinstance(value, Mention):
        is_length = token.type == "SPAN"
        when = Shift(Base(), value.number or 0, value.unit or "day") if is_length else value.when
        return Mention(start, end, *value[2:-1], when)
    if token.type == "NUM" and not value.is_rough and token.text.lower() != "grand":
        return Mention(start, end, "money" if value.is_cash else "number", value.amount)
    if token.type == "NUM" and token.text.lower() in ("a pair of", "a couple of"):
        return Mention(start, end, "number", 2, implied=True)
    if token.type not in ("FRAC", "SLASHED") or not senses.is_share(text, token):
        return None
    if token.type == "FRAC":
        return Mention(start, end, "percent", round(100 * value.number, 6))
    share = Mention(start, end, "percent", round(100 * int(value[0]) / int(value[1]), 6))
    with suppress(NoMatch):
        return share._replace(when=dates.digits(token))
    return share


def find(text: str) -> list[Mention]:
    """Every percentage, sum, number, duration and date in a text, in order and without overlap."""
    found: list[Mention] = []
    for run in _lexer().runs(text):
        for each in PASSES:
            run = each.rewrite(text, run)
        for token in run:
            if token.type in _VALUES and (mention := _mention(text, token)):
                found[-1:] = join(text, found[-1], mention) if found else [mention]
    return found


class Mentions(list[Mention]):
    """A text's mentions, in order."""

    def __init__(self, text: str) -> None:
        super().__init__(find(text))

    def touching(self, start: int, end: int) -> list[Mention]:
        first = bisect_right(self, start, key=attrgetter("end"))
        return self[first : bisect_left(self, end, key=attrgetter("start"))]
