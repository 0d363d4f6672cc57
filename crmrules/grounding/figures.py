"""The figures of a text, each with its unit and with the words that say what it is a figure of."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from crmrules.grounding import words
from crmrules.grounding.identifiers import Identifier, is_plural
from crmrules.grounding.words import Words, listed
from crmrules.text import Annotation, Token, stem
from crmrules.types.mention import DAYS, Mention, When
from crmrules.values import calendar, clock, find

_START = attrgetter("start")
_REACH = 12
"""How many tokens on either side of a figure may describe it."""


class Reading(NamedTuple):
    dimension: str
    """money, percent, duration, clock, date, year, count, code, a unit's dimension, or ""."""
    number: float
    """As it was written. A date is 100 times its month, plus its day."""
    size: float = 1
    """The unit's size, in the dimension's smallest unit."""

    @property
    def value(self) -> float:
        return self.number * self.size


@dataclass(eq=False)
class Figure:
    start: int
    end: int
    readings: tuple[Reading, ...]
    """The likeliest first: "1.5m" is a million and a half, or a length."""
    currencies: tuple[str, ...] = ()
    per: str | None = None
    year: int | None = None
    noun: str = ""
    """What it counts."""
    near: Words = frozenset()
    """The words that describe it, and not its neighbours."""

    @property
    def dimension(self) -> str:
        return self.readings[0].dimension

    @property
    def value(self) -> float:
        return self.readings[0].value


def _days(when: When | None) -> list[tuple[int | None, int, int]]:
    """The year, month and day that each reading of a date spells out."""
    if isinstance(when, calendar.EitherOrder):
        return _days(when.month_first) + _days(when.day_first)
    if isinstance(when, calendar.PartOf):
        return _days(when.of)
    if isinstance(when, calendar.Yearly) and not (when.holiday or when.is_season or when.week):
        return [(when.year, when.month + step, 0) for step in range(when.months)]
    return [(when.year, when.month or 0, when.day)] if isinstance(when, calendar.Day) else []


def _of_mention(mention: Mention) -> Figure | None:
    start, end, kind, number = mention[:4]
    days = _days(mention.when)
    readings = [Reading("date", 100 * month + day) for _, month, day in days]
    if number is not None:
        size = DAYS[mention.unit] if mention.unit else 1
        dimension = "duration" if mention.unit else "" if kind == "number" else kind
        readings.insert(0, Reading(dimension, abs(number), size))
    figure = Figure(start, end, tuple(readings), mention.currencies, mention.per)
    figure.year = days[0][0] if days else None
    return figure if readings else None


def _of_numeral(token: Token) -> Iterator[Figure]:
    for mention in find(token.text):
        if mention.kind == "number" and mention.number is not None:
            yield Figure(token.start, token.end, (Reading("", mention.number),))


def _measure(figure: Figure, following: Sequence[Token]) -> None:
    """Gives a bare number the unit or the counted noun that follows it."""
    number = figure.readings[0].number
    texts = [token.text for token in following if token.text not in ("-", "+")][:3]
    is_inches = texts[:1] == ["in"] and not "".join(texts[1:2]).isalpha()
    name = "inch" if is_inches else "".join(texts[:1]).lower()
    if texts[1:2] == ["per"] and name in words.UNITS:
        return
    if name.removesuffix("th") in ("", "st", "nd", "rd") and name:
        figure.readings += (Reading("date", number),)
    if name in words.UNITS and (name.isalpha() or following[0].start == figure.end):
        figure.readings = (Reading(words.UNITS[name][0], number, words.UNITS[name][1]),)
        return
    for text in texts:
        if not text.isalpha() or text.lower() in listed("ends_phrase"):
            return
        is_counted = is_plural(text) or text.lower() == "people"
        if is_counted or (stem(text) in words.THINGS and (number == 1 or following[0].text == "-")):
            figure.readings = (Reading("count", number),)
            figure.noun = words.THINGS.get(stem(text), stem(text))
            return


def _label(figures: Sequence[Figure], tokens: Sequence[Token]) -> None:
    """Shares out a sentence's words among its figures, cutting at commas and conjunctions."""

    def pieces(start: int, end: int) -> list[list[Token]]:
        found: list[list[Token]] = [[]]
        for token in tokens[bisect_left(tokens, start, key=_START) :][: 4 * _REACH]:
            if token.start >= end:
                break
            if token.text.lower() in listed("separators"):
                found.append([])
            if not (found[-1] and found[-1][-1].text.lower() in listed("comparisons")):
                found[-1].append(token)
            else:
                found[-1].pop()
        return found

    ends = [tokens[0].start, *(figure.end for figure in figures)]
    gaps = list(map(pieces, ends, [*map(_START, figures), tokens[-1].end]))
    colon = next((token.start for token in tokens[:_REACH] if token.text == ":"), 0)
    heading = words.concepts([token for token in tokens[:_REACH] if token.start < colon])
    subject: Words = frozenset()
    for at, figure in enumerate(figures):
        for piece in gaps[at][bool(at) :]:
            is_turn = bool(piece) and piece[0].text.lower() in listed("turns")
            subject = words.concepts(piece) or (frozenset() if is_turn else subject)
        figure.near = heading | subject | words.concepts(gaps[at][-1] + gaps[at + 1][0])


def _unlabelled(annotation: Annotation, codes: Sequence[Identifier]) -> list[Figure]:
    text, taken = annotation.text, bytearray(len(annotation.text))
    times = [
        Figure(start, end, tuple(Reading("clock", each) for each in minutes))
        for start, end, minutes in clock.times(annotation.tokens)
    ]
    numerals = [token for token in annotation.tokens if token.text[0].isdecimal()]
    found: list[Figure] = []
    for start, end, _ in codes:
        taken[start:end] = b"\1" * (end - start)
    # "1080p" is no sum in pence.
    mentions = [
        m for m in annotation.mentions if not (text[m.end - 1] == "p" and (m.number or 0) > 2)
    ]
    for figure in (*times, *filter(None, map(_of_mention, mentions))):
        if not taken[figure.start]:
            found.append(figure)
            taken[figure.start : figure.end] = b"\1" * (figure.end - figure.start)
    found += (each for token in numerals if not taken[token.start] for each in _of_numeral(token))
    return sorted(
        (each for each in found if text[each.end : each.end + 1] != "]" or each.dimension),
        key=_START,
    )


def figures_in(annotation: Annotation, codes: Sequence[Identifier]) -> list[list[Figure]]:
    """The figures of each sentence, outside the identifiers."""
    text, tokens, figures = annotation.text, annotation.tokens, _unlabelled(annotation, codes)
    for figure, following in zip(figures[::-1], [None, *figures[::-1]], strict=False):
        link = text[figure.end : following.start].strip() if following else ""
        if following and not link and figure.dimension == following.dimension == "duration":
            figure.readings += (Reading("duration", 24 * (figure.value + following.value), 1 / 24),)
        if figure.dimension:
            continue
        first, last = (bisect_left(tokens, at, key=_START) for at in (figure.start, figure.end))
        own = [each for token in tokens[first:last] for each in _of_numeral(token)]
        line = [
            each for each in tokens[last : last + 5] if "\n" not in text[figure.end : each.start]
        ]
        if (
            following
            and link in listed("shares_unit")
            and following.dimension not in ("date", "clock")
        ):
            figure.readings = (following.readings[0]._replace(number=figure.value),)
            figure.noun = following.noun
        else:
            _measure(figure, line)
        for part in own if last - first > 1 else ():
            _measure(part, tokens[first + 1 : last])
            is_likelier = part.dimension and not figure.dimension
            figure.readings = (
                part.readings + figure.readings if is_likelier else figure.readings + part.readings
            )
    sentences = []
    for span in annotation.sentences:
        own = figures[slice(*(bisect_left(figures, at, key=_START) for at in span))]
        if own:
            _label(own, tokens[slice(*(bisect_left(tokens, at, key=_START) for at in span))])
        sentences.append(own)
    return sentences
