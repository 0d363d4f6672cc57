"""Finds the mentions in a text: the grammar's matches, less words in their everyday sense."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from crmrules.types.mention import Mention
from crmrules.values import numbers, phrases, quantities
from crmrules.values.calendar import Base, Day, Shift
from crmrules.values.lexer import Lexer, next_word
from crmrules.values.lexicon import FUNCTION_WORDS, WORDS
from crmrules.values.parser import builders_of, keywords, rewrite
from crmrules.values.tokens import NoMatch, Token

_NUMBERS, _QUANTITIES, _PHRASES = (builders_of(vars(m)) for m in (numbers, quantities, phrases))
_LAST_WORD = re.compile(r"([^\W\d_]+)[ ]{1,3}$")
_RANGE = re.compile(r" ?[-–—] ?| (?:to|or|and) ")
_BEFORE_DATE = frozenset(
    "on by before until till for from after than to of in around during through due is".split()  # noqa: SIM905
)
_ALSO_PLAIN = frozenset(
    "may march mar jan april june august sat sun wed mon spring fall summer autumn winter advent "  # noqa: SIM905
    "dec sep oct cob".split()
)
_AFTER_SHARE = FUNCTION_WORDS | frozenset(
    "discount reduction less lower cheaper back price refund credit rebate more below under saving "  # noqa: SIM905
    "cut upfront higher extra what".split()
)
_CARRIES_VALUE = frozenset(
    "NUMERAL ONES TEEN TENS HUNDRED SCALE NTH VULGAR SLASHED QUARTER HALF UNIT DIGITS MONTH WEEKDAY "  # noqa: SIM905
    "HOLIDAY NEAR SEASON _REFUND _EVERY_PENNY".split()
)


@cache
def _lexer() -> Lexer:
    return Lexer(keywords())


def _word_before(text: str, at: int) -> str:
    found = _LAST_WORD.search(text[max(0, at - 16) : at])
    return found[1].lower() if found else ""


def _stands_alone(text: str, token: Token, words: frozenset[str] = FUNCTION_WORDS) -> bool:
    """Whether no noun follows, as one does in "a third party" and "the second option"."""
    after = next_word(text, token.end + (text[token.end : token.end + 1] == "-"))
    return not after or after in words


def _slashed(text: str, token: Token) -> Mention | None:
    """ "1/3" is a fraction, unless it stands where a date would."""
    top, bottom = map(int, token.value)
    if not 0 < top < bottom or token.text[0] == "0" or token.value[1][0] == "0":
        return None
    is_share = next_word(text, token.end) in ("off", "of", "discount", "price", "back", "less")
    is_usual = bottom in (2, 3, 4, 5, 8, 10) and _word_before(text, token.start) not in _BEFORE_DATE
    if not (is_share or is_usual):
        return None
    when = None
    with suppress(NoMatch):
        when = phrases.digits(token)
    return Mention(token.start, token.end, "percent", round(100 * top / bottom, 6), when=when)


def _allow_phrase(text: str, match: Token, following: list[Token]) -> bool:
    mention, words = match.value, match.text.lower().split()
    if mention.kind != "date":
        return True
    if words[0] in ("the", "this", "that") and words[-1] == "may" and match.text[-3] == "m":
        return False
    before = _word_before(text, match.start)
    if isinstance(mention.when, Day) and not mention.when.month and "of" not in words:
        if mention.when.weekday is not None:
            return _stands_alone(text, match) or not words[-1].isdigit()
        is_plain = words[-1][0].isdigit() or mention.when.day > 12
        after = next_word(text, match.end)
        return _stands_alone(text, match) and after != "of" and (is_plain or before in _BEFORE_DATE)
    if len(words) == 2 and words[0] == "the":
        return words[1] not in _ALSO_PLAIN or before in _BEFORE_DATE - {"of", "to", "for", "on"}
    if len(words) > 1 or "-" in words[0]:
        return (
            words[0] not in ("day", "week", "month", "year")
            or words[1] not in ("after", "before")
            or len(words) > 2
        )
    if found := re.fullmatch(r"(\d+)/(\d+)\w*", match.text):
        return _slashed(text, match._replace(value=found.groups())) is None
    if words[0] in _ALSO_PLAIN or (
        words[0].isalpha() and words[0] not in WORDS and len(words[0]) in (4, 5, 6)
    ):
        is_name = match.text[0].isupper() and words[0] in (
            "march",
            "april",
            "june",
            "august",
            "may",
        )
        greeted = before in ("hi", "hello", "dear", "thanks", "hey", "")
        return before in _BEFORE_DATE - {"to", "is", "of"} or (is_name and not greeted)
    return words[0] != "now"


def _mention(text: str, token: Token) -> Mention | None:
    start, end, value = token.start, token.end, token.value
    if token.type == "SPAN":
        return replace(value, start=start, end=end, when=Shift(Base(), value.number, value.unit))
    if isinstance(value, Mention):
        return replace(value, start=start, end=end)
    if token.type == "SLASHED":
        return _slashed(text, token)
    if token.type == "FRAC":
        is_ordinal = token.text.lower().startswith("a ") or token.text.lower() == "half"
        if is_ordinal and not _stands_alone(text, token, _AFTER_SHARE):
            return None
        if _word_before(text, start) in ("first", "second", "other", "last", "latter"):
            return None
        return Mention(start, end, "percent", round(100 * value.number, 6))
    if token.type != "NUM" or value.is_rough or token.text.lower() == "grand":
        return None
    return Mention(start, end, "money" if value.is_cash else "number", value.amount)


def _share_units(text: str, mentions: list[Mention]) -> list[Mention]:
    """Gives both ends of a range its unit: "10-15%", "$500 to 800", "3-5 April"."""
    for at in range(len(mentions) - 1):
        low, high = mentions[at], mentions[at + 1]
        kinds = (low.kind, high.kind)
        if kinds.count("number") != 1 or not _RANGE.fullmatch(text, low.end, high.start):
            continue
        if (
            low.number is None
            or high.number is None
            or not low.number < high.number <= 5 * low.number
        ):
            continue
        if high.kind in ("percent", "duration") or (
            high.kind == "money" and text[high.start].isalnum()
        ):
            when = Shift(Base(), low.number, high.unit) if high.unit else None
            mentions[at] = replace(high, start=low.start, end=low.end, number=low.number, when=when)
        elif low.kind == "money" and "and" not in text[low.end : high.start]:
            mentions[at + 1] = replace(
                high, kind="money", currency=low.currency, currencies=low.currencies
            )
    return mentions


def _mentions(text: str) -> Iterator[Mention]:
    for run in _lexer().runs(text):
        if any(token.type in _CARRIES_VALUE for token in run):
            run = rewrite(text, run, "number", _NUMBERS, numbers.allow)
            run = rewrite(text, run, "quantity", _QUANTITIES, quantities.allow)
            run = rewrite(text, run, "phrase", _PHRASES, _allow_phrase)
            yield from filter(None, (_mention(text, token) for token in run))


def find(text: str) -> list[Mention]:
    """Every percentage, sum, number, duration and date in a text, in order and without overlap."""
    return _share_units(text, list(_mentions(text)))
