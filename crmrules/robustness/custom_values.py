"""Writes a custom claim's example again with other values, on both sides of a rule's limits."""

import datetime
from collections.abc import Iterator, Sequence
from typing import Any

from crmrules import values
from crmrules.language.values import Duration, Percent
from crmrules.robustness import spelling
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Money, Terms

_FACTORS = (1, 2, 0.5, 1.5, 3)
_SHIFTS = (0, 30, -30, 1, -1)
_LENGTHS = ("hour", "day", "week", "month", "year")

Variant = tuple[str, dict[str, Any]]
"""Some words, and the fields of the claim that they make."""


def variants(example: str, limits: Sequence[object], terms: Terms) -> Iterator[Variant]:
    """An example with several values is left out, as it is not known which one the claim is of."""
    mentions = list(values.find(example))
    if not mentions:
        yield example, {}
    elif len(mentions) == 1:
        (mention,) = mentions
        before, after = example[: mention.start], example[mention.end :]
        written = dict(_values(mention, example[mention.start : mention.end], limits, terms))
        yield from ((before + words + after, fields) for words, fields in written.items())


def _values(
    mention: Mention, words: str, limits: Sequence[object], terms: Terms
) -> Iterator[Variant]:
    if mention.kind == "date" and mention.days is None:
        days = [each for each in limits if isinstance(each, datetime.date)]
        for day in days or values.days(mention, terms)[:1]:
            for shift in _SHIFTS:
                shifted = day + datetime.timedelta(days=shift)
                if terms.today and shifted > terms.today:
                    yield spelling.days(shifted, terms)[0], {"date": shifted}
        return
    if not (own := mention.number):
        return
    spoken = (f"{own:,g}", f"{own:g}", spelling.words(int(own)))
    if not (figure := next((each for each in spoken if each in words.lower()), None)):
        return
    at = words.lower().index(figure)
    for size in _sizes(mention, own, limits):
        said = spelling.words(int(size)) if figure.isalpha() and size % 1 == 0 else f"{size:,.10g}"
        # The unit keeps the number that it has in the example.
        if (size == 1) == (own == 1) or mention.days is None:
            yield words[:at] + said + words[at + len(figure) :], _fields(mention, size, terms)


def _sizes(mention: Mention, own: float, limits: Sequence[object]) -> Iterator[float]:
    """The example's own figure, then figures at and around each limit of the same type."""
    marks = [mark for limit in limits if (mark := _in_units_of(mention, limit))]
    for mark in (own, *marks):
        sizes = [mark * factor for factor in _FACTORS]
        if mention.kind == "percent":
            sizes += [(mark + 100) / 2, mark - 0.5] if mark > 90 else []
            yield from (round(size, 3) for size in sizes if size <= 100)
        else:
            yield from (size for size in (*sizes, mark + 1) if size % 1 == 0)


def _in_units_of(mention: Mention, limit: object) -> float | None:
    if isinstance(limit, Duration) and mention.days and limit.unit in _LENGTHS:
        length = mention._replace(number=limit.amount, unit=limit.unit).days or 0
        return round(length / mention.days * (mention.number or 1))
    if isinstance(limit, Percent) and mention.kind == "percent":
        return limit.points
    if isinstance(limit, Money) and mention.kind == "money":
        return limit.amount
    return limit if isinstance(limit, int | float) and mention.kind == "number" else None


def _fields(mention: Mention, size: float, terms: Terms) -> dict[str, Any]:
    if mention.days is not None:
        days = mention._replace(number=size).days
        return {"duration": days, "step_duration": days, "duration_unit": mention.unit}
    if mention.kind == "money":
        return {"amount": size, "step_amount": size, "currency": values.currency(mention, terms)}
    field = "percent" if mention.kind == "percent" else "number"
    return {field: size, f"step_{field}": size}
