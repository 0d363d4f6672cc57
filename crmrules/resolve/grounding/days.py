"""Works out dates from lengths of time, and lengths of time from dates and times."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from itertools import combinations

from crmrules import values
from crmrules.resolve.grounding import matching, units, words
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.sources import Sources
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import Terms
from crmrules.values.calendar import add

_FEW = 4
_LEAP_YEAR = 2000


def _pool(kind: str, claim: Figure, shown: Sequence[Figure], sources: Sources) -> list[Figure]:
    facts = sorted(sources.of_kind(kind), key=lambda fact: -len(claim.near & fact.figure.near))
    recent = [figure for figure in reversed(shown) if figure.kind == kind]
    return recent[:_FEW] + [fact.figure for fact in facts[:_FEW]]


def _days(figure: Figure, terms: Terms, year: int | None) -> Iterator[date]:
    for its_year, month, day in figure.dates:
        if month and day:
            with suppress(ValueError):
                yield date(its_year or year or _LEAP_YEAR, month, day)
    if not figure.dates:
        yield from values.days(Mention(0, 0, "date", when=figure.when), terms)


def _dates(
    claim: Figure, shown: Sequence[Figure], sources: Sources, terms: Terms
) -> Iterator[date]:
    year = claim.dates[0][0] or (terms.today.year if terms.today else None)
    known = [day for f in _pool("date", claim, shown, sources) for day in _days(f, terms, year)]
    known += [terms.today] if terms.today else []
    yield from [terms.today] if terms.today else []
    for each in _pool("date", claim, shown, sources):
        yield from () if each.dates else _days(each, terms, year)
    for said in sources.said("date") + sources.said("duration"):
        if not said.figure.dates:
            mention = Mention(0, 0, "date", when=said.figure.when)
            for day in known:
                yield from values.days(mention, replace(terms, today=terms.today or day), day)
    for length in _pool("duration", claim, shown, sources):
        for day in known:
            with suppress(OverflowError, ValueError):
                end = add(day, length.value, length.unit or "day", terms)
                yield end
                if words.sense("notice") in length.near | claim.near:
                    yield add(day, -length.value, length.unit or "day", terms)
                if length.unit in ("month", "year"):
                    yield end - timedelta(1)


def _lengths(
    claim: Figure, shown: Sequence[Figure], sources: Sources, terms: Terms
) -> Iterator[float | None]:
    if claim.unit in ("hour", "minute"):
        for one, other in combinations(_pool("time", claim, shown, sources), 2):
            gap = abs(one.value - other.value)
            yield units.convert(gap, "minute", claim.unit)
            yield units.convert(1440 - gap, "minute", claim.unit)
        return
    year = terms.today.year if terms.today else None
    known = {day for f in _pool("date", claim, shown, sources) for day in _days(f, terms, year)}
    unit = "day" if claim.unit == "night" else claim.unit
    for first, last in combinations(sorted(known.union(filter(None, [terms.today]))), 2):
        days = (last - first).days
        if unit in ("month", "year"):
            months = (last.year - first.year) * 12 + last.month - first.month
            yield months if unit == "month" else months // 12
        else:
            yield units.convert(days, "day", unit)
            for length in _pool("duration", claim, shown, sources)[:2]:
                if length.unit == unit == "day":
                    yield abs(length.value - days)


def derives(
    claim: Assertion, figure: Figure, shown: Sequence[Figure], sources: Sources, terms: Terms
) -> bool:
    """Whether the calendar or the clock leads from supported figures to this one."""
    if figure.kind == "date":
        found = ((d.year, d.month, d.day) for d in _dates(figure, shown, sources, terms))
        return any(matching.same_date(mine, day) for day in found for mine in figure.dates)
    if figure.kind == "time":
        lengths = _pool("duration", figure, shown, sources)
        minutes = [units.convert(length.value, length.unit, "minute") or 0 for length in lengths]
        times = _pool("time", figure, shown, sources)
        gaps = {abs(time.value - figure.value) for time in times}
        return bool(gaps.intersection(minutes) - {0})
    if figure.kind != "duration" and figure.unit != "night":
        return False
    low, high = matching.bounds(claim, figure.value)
    return any(n is not None and low <= n <= high for n in _lengths(figure, shown, sources, terms))
