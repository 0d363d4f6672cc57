"""The figures of a text, each with its unit and with the words that say what it is a figure of."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from crmrules.grounding import words
from crmrules.grounding.identifiers import Identifier, is_plural
from crmrules.grounding.words import Words, listed
from crmrules.text import Annotation, Token, clock, stem
from crmrules.types.mention import DAYS, Mention, When
from crmrules.values import calendar, find

_START = attrgetter("start")
_REACH = 12
"""The most tokens that a heading before a colon has."""


class Reading(NamedTuple):
    dimension: str
    """money, percent, duration, clock, date, year, count, a unit's dimension, or ""."""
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
    sentence: int = 0
    """Where its sentence starts."""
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
    if isinstance(when, calendar.PartOf | calendar.Nth):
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


def _of_numeral(token: Token) -> Figure | None:
    mention = next(iter(find(token.text)), None) if token.text[0].isdecimal() else None
    if mention is None or mention.kind != "number" or mention.number is None:
        return None
    return Figure(token.start, token.end, (Reading("", mention.number),))


def _measure(figure: Figure, following: Sequence[Token]) -> None:
    """Gives a bare number the unit or the counted noun that follows it."""
    number = figure.readings[0].number
    texts = [token.text for token in following if token.text not in ("-", "+")][:3]
    first, second = [*(text.lower() for text in texts), "", ""][:2]
    name = "inch" if first == "in" and not second.isalpha() else first
    if name in ("st", "nd", "rd", "th"):
        figure.readings += (Reading("date", number),)
    if name in words.UNITS:
        # "Pixels per inch" is another unit, and a quotation mark is inches only if it touches.
        if second != "per" and (name.isalpha() or following[0].start == figure.end):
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


def _between(tokens: Sequence[Token], start: int, end: int) -> Sequence[Token]:
    return tokens[bisect_left(tokens, start, key=_START) : bisect_left(tokens, end, key=_START)]


def _pieces(tokens: Sequence[Token]) -> list[list[Token]]:
    """Cuts at commas and conjunctions, and leaves out what a figure is only compared with."""
    pieces: list[list[Token]] = [[]]
    for previous, token in zip([None, *tokens], tokens, strict=False):
        if token.text.lower() in listed("separators"):
            pieces.append([])
        if not (previous and previous.text.lower() in listed("comparisons")):
            pieces[-1].append(token)
    return pieces


def _label(figures: Sequence[Figure], tokens: Sequence[Token]) -> None:
    """Shares out a sentence's words among its figures. One without a subject takes the last."""
    starts = [tokens[0].start, *(figure.end for figure in figures)]
    ends = [*map(_START, figures), tokens[-1].end]
    gaps = [_pieces(_between(tokens, *gap)) for gap in zip(starts, ends, strict=True)]
    colon = next((token.start for token in tokens[:_REACH] if token.text == ":"), 0)
    heading = words.concepts([token for token in tokens[:_REACH] if token.start < colon])
    subject: Words = frozenset()
    for at, figure in enumerate(figures):
        for piece in gaps[at][bool(at) :]:
            is_turn = bool(piece) and piece[0].text.lower() in listed("turns")
            subject = words.concepts(piece) or (frozenset() if is_turn else subject)
        figure.sentence = tokens[0].start
        figure.near = heading | subject | words.concepts(gaps[at][-1] + gaps[at + 1][0])


def _is_physical(text: str, mention: Mention) -> bool:
    """The grammar takes "1080p" for pence and "20W" for weeks."""
    digits, last = text[mention.start : mention.end - 1], text[mention.end - 1]
    return digits.isdigit() and (last == "W" or (last == "p" and len(digits) > 2))


def _parts(annotation: Annotation, mention: Mention) -> list[Mention]:
    """ "Three nights from 4 June" gives a length of time and a date."""
    if not (isinstance(mention.when, calendar.Shift) and _days(mention.when.origin)):
        return [mention]
    own = _between(annotation.tokens, mention.start, mention.end)
    cut = next((each.end for each in own if each.text in listed("shifts")), mention.start)
    return [
        part._replace(start=start + part.start, end=start + part.end)
        for start, end in ((mention.start, cut), (cut, mention.end))
        for part in find(annotation.text[start:end])
    ]


def _unmeasured(annotation: Annotation, codes: Sequence[Identifier]) -> list[Figure]:
    """Times of day, the grammar's mentions, and then any numeral that these leave over."""
    text, taken, found = annotation.text, bytearray(len(annotation.text)), []
    for start, end, _ in codes:
        taken[start:end] = b"\1" * (end - start)
    times = [
        Figure(start, end, tuple(Reading("clock", each) for each in minutes))
        for start, end, minutes in clock.times(annotation.tokens)
    ]
    wholes = [each for each in annotation.mentions if not _is_physical(text, each)]
    mentions = [part for each in wholes for part in _parts(annotation, each)]
    numerals = (token for token in annotation.tokens if not taken[token.start])
    for figure in filter(
        None, chain(times, map(_of_mention, mentions), map(_of_numeral, numerals))
    ):
        is_citation = text.startswith("]", figure.end) and not figure.dimension
        if not (taken[figure.start] or is_citation):
            found.append(figure)
            taken[figure.start : figure.end] = b"\1" * (figure.end - figure.start)
    return sorted(found, key=_START)


def _give_unit(figure: Figure, following: Figure | None, annotation: Annotation) -> None:
    text, tokens = annotation.text, annotation.tokens
    link = text[figure.end : following.start].strip() if following else None
    if following and link == "" and figure.dimension == following.dimension == "duration":
        figure.readings += (Reading("duration", 24 * (figure.value + following.value), 1 / 24),)
    if figure.dimension:
        return
    # In "3 × $40" the first number counts.
    unshared = ("date", "clock", "money") if link in ("x", "×") else ("date", "clock")
    if following and link in listed("shares_unit") and following.dimension not in unshared:
        figure.readings = (following.readings[0]._replace(number=figure.value),)
        figure.noun = following.noun
    else:
        rest = text[figure.end : figure.end + 80].partition("\n")[0]
        _measure(figure, _between(tokens, figure.end, figure.end + len(rest)))
    # The grammar takes "9mm" for nine million, and "3 900" for one number.
    own = _between(tokens, figure.start, figure.end)
    for part in filter(None, map(_of_numeral, own)) if len(own) > 1 else ():
        _measure(part, own[1:])
        if part.dimension and not figure.dimension:
            figure.readings, part.readings = part.readings, figure.readings
        figure.readings += part.readings


def figures_in(annotation: Annotation, codes: Sequence[Identifier]) -> Iterator[list[Figure]]:
    """The figures of each sentence, outside the identifiers."""
    figures = _unmeasured(annotation, codes)
    for figure, following in zip(figures[::-1], [None, *figures[::-1]], strict=False):
        _give_unit(figure, following, annotation)
    for span in annotation.sentences:
        if own := figures[slice(*(bisect_left(figures, at, key=_START) for at in span))]:
            _label(own, _between(annotation.tokens, *span))
        yield own
