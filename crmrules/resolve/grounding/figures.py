"""Reads the numbers, sums, dates and times of a sentence, and what each is said of."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from crmrules import values
from crmrules.resolve.grounding import words
from crmrules.resolve.grounding.units import MEASURES
from crmrules.resolve.grounding.words import Words
from crmrules.types.mention import Mention, When
from crmrules.types.reading import Span
from crmrules.values.calendar import Day, EitherOrder, PartOf, Shift, Yearly

Date = tuple[int | None, int | None, int | None]
"""A year, a month and a day, of which any may be left out."""


@dataclass(slots=True, eq=False)
class Figure:
    start: int
    end: int
    kind: str
    """number, money, percent, duration, measure, date or time."""
    value: float = 0
    """For a time, the minutes since midnight."""
    unit: str | None = None
    """The unit of a duration or a measure, or the thing that a number counts."""
    currencies: tuple[str, ...] = ()
    per: str | None = None
    dates: tuple[Date, ...] = ()
    when: When | None = None
    near: Words = frozenset()
    """What its own clause or field is about."""
    wide: Words = frozenset()
    """What the heading, the sentence before it or the enclosing record is about."""
    names: Words = frozenset()
    prior: str = ""
    """The word just before it, if that word tells anything."""
    key: str = ""
    """The name of its field, if it comes from structured data."""
    is_worked: bool = False
    """For a draft's figure: whether it was found to follow from the sources by arithmetic."""


_HOURS = (
    "twelve", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven",
)  # fmt: skip
_TIME = re.compile(
    r"(?<![\d:.$€£+])(?:(?P<hour>[012]?\d)(?:[:.](?P<minute>[0-5]\d))?(?::[0-5]\d)?"
    r"(?: ?(?P<half>[ap])\.?m\b|(?=(?: ?[-–] ?| to | and )\d\d?(?::\d\d)? ?[ap]\.?m\b)| o'clock)"
    r"|(?P<h>[012]?\d):(?P<m>[0-5]\d)(?::[0-5]\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d|\+1)?)?(?!\d)"
    rf"|\b(?P<past>half past )?(?P<spoken>{'|'.join(_HOURS)})\b"
    r"(?(past)|(?: (?P<side>[ap])\.?m\b| o'clock))"
    r"|\b(?P<word>noon|midday|midnight)\b)",
    re.IGNORECASE | re.ASCII,
)
_STAMP_T = re.compile(r"(?<=\d{4}-\d\d-\d\d)T(?=\d)")
_DECADE = re.compile(r"(?<=\b[12]\d\d0)s\b")
_FOLLOWING = re.compile(r"\+?[ -]?([^\W\d_]+)(?: ([^\W\d_]+))?(?: ([^\W\d_]+))?")
_ADJECTIVES = frozenset({"more", "additional", "new", "other", "available", "full", "different"})
_NUMERAL = re.compile(r"(?<![\w.,])\d{1,15}(?:\.\d{1,6})?(?!\d)")
_DAY_RANGE = re.compile(r"(\d\d?)(?:st|nd|rd|th)? ?(?:[-–—]|to|and|through) ?\d\d?(?!\d)")
_CUTS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r";|\b(?:but|while|whereas|versus|vs|compared|instead|rather)\b",
        r",\s+(?:and|or|so|with|plus)\b",
        r"\b(?:and|or|plus)\b",
        r"[,|]|\s[-–—+=/]\s",
        r"\b(?:with|than|from|after|if|when)\b|\(",
    )
)
_REACH = 300


def blanked(text: str, spans: Iterable[Span]) -> str:
    letters = list(text)
    for start, end in spans:
        letters[start:end] = "¦" * (end - start)
    return "".join(letters)


def _time(found: re.Match[str]) -> Figure:
    if found["word"]:
        return Figure(*found.span(), "time", 0 if found["word"].lower() == "midnight" else 720)
    if found["spoken"]:
        hour = _HOURS.index(found["spoken"].lower()) + 12 * (found["side"] in ("p", "P"))
        minutes = hour * 60 + 30 * bool(found["past"])
        return Figure(*found.span(), "time", minutes, None if found["side"] else "either")
    hour, minute = int(found["hour"] or found["h"]), int(found["minute"] or found["m"] or 0)
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    is_exact = found["half"] or hour > 12 or found[0][0] == "0"
    return Figure(*found.span(), "time", hour % 24 * 60 + minute, None if is_exact else "either")


def _dates(when: When | None, written: str) -> tuple[Date, ...]:
    if isinstance(when, EitherOrder):
        both = _dates(when.month_first, "") + _dates(when.day_first, "")
        return tuple(date for date in both if (date[1] or 0) <= 12)
    if isinstance(when, PartOf):
        return _dates(when.of, "")
    if isinstance(when, Day):
        first = _DAY_RANGE.search(written) if not re.search(r"\d-\d+-\d", written) else None
        days = (when.day, int(first[1])) if first else (when.day,)
        return tuple((when.year, when.month, day) for day in days)
    if isinstance(when, Yearly) and when.year:
        is_month = when.months == 1 and not (when.week or when.holiday)
        return ((when.year, when.month if is_month else None, None),)
    return ()


def _counted(text: str, figure: Figure) -> Figure:
    """Gives a bare number the measure or the plural that follows it."""
    found = _FOLLOWING.match(text, figure.end, figure.end + 60)
    if not found:
        return figure
    if (
        is_year(figure)
        and found[1].lower() not in MEASURES
        and words.sense(found[1]) not in words.THINGS
    ):
        return figure
    following = [word.lower() for word in found.groups() if word]
    if following[0] in MEASURES:
        figure.kind, figure.unit, figure.end = "measure", following[0], found.end(1)
        return figure
    for word in following:
        is_plural = word.endswith("s") and not word.endswith(("ss", "us")) and len(word) > 3
        if words.is_plain(word) and word not in _ADJECTIVES and not (is_plural and len(word) > 4):
            break
        if is_plural or words.sense(word) in words.THINGS:
            figure.unit = words.sense(word)
            if is_plural:
                break
    return figure


def _figure(text: str, mention: Mention) -> Figure:
    figure = Figure(mention.start, mention.end, mention.kind, abs(mention.number or 0))
    figure.when, figure.per = mention.when, mention.per
    if mention.kind == "date" and mention.unit and isinstance(mention.when, Shift):
        figure.kind = "duration"
    if figure.kind == "duration":
        figure.unit = mention.unit
    elif figure.kind == "money":
        figure.currencies = mention.currencies or tuple(filter(None, [mention.currency]))
    figure.dates = _dates(mention.when, text[mention.start : mention.end])
    return _counted(text, figure) if figure.kind == "number" else figure


def find(text: str, skipped: Iterable[Span] = ()) -> list[Figure]:
    """The figures of a text outside the skipped spans, in order."""
    text = _DECADE.sub(" ", _STAMP_T.sub(" ", blanked(text, skipped)))
    found = [_time(time) for time in _TIME.finditer(text)]
    text = blanked(text, [(time.start, time.end) for time in found])
    mentions = values.find(text)
    found += [_figure(text, mention) for mention in mentions if not mention.implied]
    rest = blanked(text, [(mention.start, mention.end) for mention in mentions])
    for numeral in _NUMERAL.finditer(rest):
        found.append(_counted(text, Figure(*numeral.span(), "number", float(numeral[0]))))
    return sorted((each for each in found if each.value < 1e18), key=lambda each: each.start)


def _cut(text: str, left: Figure, right: Figure) -> int | None:
    """Where the clause of one figure ends and that of the next begins, unless they share one."""
    if re.fullmatch(r" ?[-–—] ?| (?:to|or|and) ", text[left.end : right.start]):
        return None
    for pattern in _CUTS:
        if cuts := list(pattern.finditer(text, left.end, right.start)):
            return cuts[-1].start()
    return (
        left.end if text.endswith((" of ", " is ", " was ", ": "), left.end, right.start) else None
    )


def _clauses(text: str, alike: list[Figure]) -> Iterator[tuple[Figure, int, int]]:
    start, waiting = 0, [alike[0]]
    for left, right in pairwise(alike):
        if (cut := _cut(text, left, right)) is not None:
            yield from ((figure, start, cut) for figure in waiting)
            start, waiting = cut, []
        waiting.append(right)
    yield from ((figure, start, len(text)) for figure in waiting)


def is_year(figure: Figure) -> bool:
    is_bare = figure.kind == "number" and not figure.unit and figure.end - figure.start == 4
    return is_bare and 1500 <= figure.value <= 2100


def is_title(sentence: str) -> bool:
    return len(sentence.split(None, 6)) <= 5 and sentence[-1] not in ".!?,"


def entitle(figure: Figure, title: str) -> None:
    """A figure that stands under a title is said of what the title names."""
    figure.near |= words.content(title)
    figure.names |= words.names(title)


def label(text: str, found: list[Figure], wide: Words) -> None:
    """Records what each figure of a sentence is said of."""
    # A year or a weekday says which figure is meant, and "% off" that it is a discount.
    stated = [f for f in found if not is_year(f) and (f.kind != "date" or f.dates)]
    spans = [(f.start, f.end - (f.kind == "percent")) for f in stated]
    rest = blanked(text, spans)
    for kind in {figure.kind for figure in found}:
        alike = [figure for figure in found if figure.kind == kind]
        subject: Words = frozenset()
        for figure, start, end in _clauses(text, alike):
            start, end = max(start, figure.start - _REACH), min(end, figure.end + _REACH)
            own = words.content(rest[start : figure.start])
            # In "shipping is $5 at home and $15 abroad", both sums are for shipping.
            figure.wide, subject = wide if own else wide | subject, own or subject
            figure.near = words.content(rest[start:end])
            figure.names = words.names(rest[start:end])
            prior = "".join(words.tokens(rest[max(start, figure.start - 24) : figure.start])[-1:])
            figure.prior = prior if words.content(prior) else ""
