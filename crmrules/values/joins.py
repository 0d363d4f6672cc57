"""Reads two neighbouring mentions together, where either alone would be a wrong value."""

from collections.abc import Iterator

from crmrules.types.mention import Mention, When
from crmrules.values.calendar import (
    Around,
    Base,
    Day,
    InYear,
    Nth,
    Shift,
    Today,
    Weekday,
    WeekdayNear,
)
from crmrules.values.lexicon import SUFFIXES, WORDS
from crmrules.values.pieces import pieces
from crmrules.values.senses import word_after, word_before

_RANGE_LINKS = frozenset({"-", "–", "—", "to", "or", "and"})
_WIDEST_RANGE = 5
_LONGEST_LINK = 8
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
_SECONDS |= {"month": 30 * 86400, "year": 365 * 86400}


def join(text: str, first: Mention, second: Mention) -> tuple[Mention, ...]:
    """The two as one, or as the ends of a range, or as they were."""
    if second.start - first.end > _LONGEST_LINK or "\n" in text[first.end : second.start]:
        return first, second
    link = text[first.end : second.start].strip().lower()
    if whole := _sum(text, first, link, second) or _date(first, link, second):
        return (whole._replace(start=first.start, end=second.end),)
    return _range(text, first, link, second) if link in _RANGE_LINKS else (first, second)


def _counted(mention: Mention, number: float) -> Mention:
    is_length = mention.kind != "number" and mention.unit is not None
    when = Shift(Base(), number, mention.unit or "") if is_length else None
    return mention._replace(number=number, when=when)


def _sum(text: str, first: Mention, link: str, second: Mention) -> Mention | None:
    """As in "10 thousand and 5 dollars" and "1 year 6 months"."""
    if not (first.number and second.number) or link not in ("", "and"):
        return None
    if first.kind == second.kind == "duration":
        large, small = _SECONDS.get(first.unit or "", 0), _SECONDS.get(second.unit or "", 0)
        # In "a year and 2 months free" the words go on about the second length alone.
        if not 0 < small < large or (link and word_after(text, second.end)):
            return None
        ratio = 12 if (first.unit, second.unit) == ("year", "month") else large / small
        return _counted(second, first.number * ratio + second.number)
    is_spelled = first.kind == "number" and text[first.end - 1].isalpha()
    if not (link and is_spelled and text[second.start].isalnum()) or second.kind in (
        "number",
        "date",
    ):
        return None
    place = 10 ** len(str(int(second.number)))
    if first.number % place or word_before(text, first.start) == "between":
        return None
    return _counted(second, first.number + second.number)


def _refined(detail: When, frame: When) -> When | None:
    """A day that is named within a week, month or year: "Tuesday of the week after next"."""
    if isinstance(detail, Today) and isinstance(frame, Shift) and isinstance(frame.origin, Today):
        return Shift(detail, frame.count, frame.unit) if frame.count < 0 else None
    if not isinstance(frame, Shift | Around):
        return None
    if isinstance(detail, Weekday) and not detail.which and frame.unit in ("day", "week", "month"):
        is_pointed = isinstance(frame, Shift) or frame.unit == "week"
        return WeekdayNear(frame, detail.weekday, frame.unit == "month") if is_pointed else None
    if not isinstance(detail, Day) or detail.year:
        return None
    if detail.month and isinstance(frame, Around) and frame.unit == "year":
        return InYear(detail, frame.steps)
    is_month = not detail.month and frame.unit == "month"
    return Nth(detail.day, "day", Around(frame, "month")) if is_month else None


def _readings(first: Mention, link: str, second: Mention) -> Iterator[When | None]:
    if first.kind != "date" or not (first.when and second.when):
        return
    if second.kind == "duration" and link in ("plus", "+"):
        yield Shift(first.when, second.number or 0, second.unit or "day")
    if second.kind == "date" and link in ("", ",", "on", ", on", "of", "in"):
        yield _refined(first.when, second.when)
        yield _refined(second.when, first.when)


def _date(first: Mention, link: str, second: Mention) -> Mention | None:
    when = next(filter(None, _readings(first, link, second)), None)
    return Mention(0, 0, "date", when=when) if when else None


def _scale(words: str) -> float:
    """What the scale word in a figure multiplies by, or 1 if there is none."""
    entries = (WORDS.get(piece.word) or SUFFIXES.get(piece.word) for piece in pieces(words))
    return max((entry[1] for entry in entries if entry and entry[0] == "SCALE"), default=1)


def _range(text: str, low: Mention, link: str, high: Mention) -> tuple[Mention, Mention]:
    """Gives both ends the unit and scale that one of them has: "10-15%", "$3 to $5 million"."""
    if not (low.number and high.number):
        return low, high
    scale = _scale(text[high.start : high.end]) if low.number < 1000 else 1
    least = low.number * (scale if low.number * scale < high.number else 1)
    if not least < high.number <= _WIDEST_RANGE * least:
        return low, high
    is_range = link != "and" or word_before(text, low.start) == "between"
    if low.kind == "money" and high.kind in ("number", "money") and is_range:
        if high.kind == "number":
            high = high._replace(kind="money", currency=low.currency, currencies=low.currencies)
        return low._replace(number=least), high
    if low.kind == "number" and high.kind != "date" and text[high.start].isalnum():
        return _counted(high._replace(start=low.start, end=low.end), least), high
    return low, high
