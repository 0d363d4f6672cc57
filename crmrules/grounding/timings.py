"""Works out dates and times of day from lengths of time, and lengths of time from them."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from itertools import combinations, product

from crmrules import values
from crmrules.grounding.figures import Figure, Reading
from crmrules.grounding.scene import Scene
from crmrules.grounding.statements import Statement
from crmrules.types.mention import DAYS
from crmrules.values.calendar import add

HALF_DAY = 720
"""In minutes. "3:15" may be in the morning or the afternoon."""
_MOST_LENGTHS, _LEAP_YEAR = 4, 2024
_UNITS = {size: unit for unit, size in DAYS.items()}


def _dates(statement: Statement, scene: Scene) -> Iterator[date]:
    today, known = scene.terms.today, scene.operands(statement, "date")
    year = next((each.year for each in known if each.year), today.year if today else _LEAP_YEAR)
    yield from [today] if today else []
    for mention in scene.asked.mentions[:4]:
        yield from values.days(mention, scene.terms) if mention.number is None else ()
    for each in known:
        with suppress(ValueError):
            yield date(each.year or year, *divmod(int(each.value), 100))


def _ends(start: date, length: Reading, scene: Scene) -> Iterator[date]:
    with suppress(OverflowError, ValueError):
        yield (end := add(start, length.number, _UNITS.get(length.size, "hour"), scene.terms))
        if length.size >= DAYS["month"]:
            yield end - timedelta(1)  # A year from 1 March runs through February.


def results(statement: Statement, figure: Figure, scene: Scene) -> Iterator[float]:
    """In the figure's own dimension, and nothing if that is not one of time."""
    if figure.dimension not in ("date", "clock", "duration"):
        return
    lengths = [each.readings[0] for each in scene.operands(statement, "duration")[:_MOST_LENGTHS]]
    if statement.follows("deadlines", 3):
        lengths += [each._replace(number=-each.number) for each in lengths]
    dates, times = list(_dates(statement, scene)), scene.values(statement, "clock")[:4]
    if figure.dimension == "clock":
        minutes = [round(1440 * each.value) for each in lengths if abs(each.value) < 0.5]
        yield from ((time + step) % HALF_DAY for time, step in product(times[:2], minutes))
    elif figure.dimension == "date":
        ends = [end for day, length in product(dates, lengths) for end in _ends(day, length, scene)]
        for end in dates + ends:
            if figure.year in (None, end.year):
                yield 100 * end.month + end.day * bool(figure.value % 100)
    else:
        gaps = [abs((a - b).days) for a, b in combinations(dates, 2)]
        yield from gaps
        yield from (abs(a - b) / 1440 for a, b in combinations(times, 2))
        if statement.is_difference:
            yield from (abs(length.value - gap) for length, gap in product(lengths[:2], gaps))
