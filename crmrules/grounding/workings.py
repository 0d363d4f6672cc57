"""The arithmetic that agents really do, on the few figures that the conversation has at hand.

Any number is some sum of a few dozen others. So an operand must have been shown or named, and an
operation must fit the sentence's words.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import accumulate, combinations, groupby, permutations, product
from operator import attrgetter
from typing import NamedTuple

from crmrules import values
from crmrules.grounding import words
from crmrules.grounding.figures import Figure
from crmrules.grounding.sources import CUSTOMER, Sources
from crmrules.grounding.statements import Statement
from crmrules.grounding.support import bounds
from crmrules.text import Annotation
from crmrules.types.mention import DAYS
from crmrules.types.vocabulary import Terms

_MOST_SHOWN, _MOST_NAMED, _MOST_FACTORS = 6, 3, 3
_MOST_TOTALS = 80
_LARGEST_COUNT = 12
_CENT = 0.0101
_COUNTS = ("count", "")
_FACTORS = {"half": 0.5, "double": 2, "twice": 2, "both": 2}


class Scene(NamedTuple):
    """What is at hand when a draft is written."""

    sources: Sources
    shown: Sequence[Figure]
    """The supported figures of the agent's latest words, the nearest last."""
    asked: Annotation
    """The customer's latest turn."""
    items: int
    """How many list items the draft has."""
    terms: Terms


def _operands(statement: Statement, scene: Scene, *dimensions: str) -> list[Figure]:
    """The figures that were just shown, that the customer gave, or that the words name."""
    sources, asked = scene.sources, words.content(scene.asked.text[-400:])
    latest = [fact for each in dimensions for fact in sources.dimensions.get(each, [])[-40:]]
    latest = [f for f in latest if f.figure.dimension or not 1900 < f.figure.value < 2100]
    named = sources.described(statement.about) + sources.described(asked)
    named = [fact for fact in named if fact.figure.dimension in dimensions][:_MOST_NAMED]
    given = [fact for fact in latest if fact.place.origin == CUSTOMER][:-3:-1]
    few = latest if len(latest) <= _MOST_NAMED + 1 else []
    shown = [figure for figure in scene.shown[::-1] if figure.dimension in dimensions]
    found = shown[:_MOST_SHOWN] + [fact.figure for fact in given + named + few]
    return list({figure.value: figure for figure in found}.values())


def _values(statement: Statement, scene: Scene, *dimensions: str) -> list[float]:
    return [figure.value for figure in _operands(statement, scene, *dimensions)]


def _factors(
    statement: Statement, figure: Figure, operands: list[Figure], scene: Scene
) -> list[float]:
    """How many there are, as the agent, the customer or a record has said, the latest first."""
    factors = [factor for word, factor in _FACTORS.items() if word in statement.before]
    if figure.dimension != "money":
        return factors
    counts = [each for each in scene.shown[:-13:-1] if each.dimension in _COUNTS]
    for dimension in _COUNTS:
        for count, (line, origin) in scene.sources.dimensions.get(dimension, [])[:-9:-1]:
            if origin == CUSTOMER or (line.record and count.noun) or " x " in line.text:
                counts.append(count)
    given = {(count.value, count.noun): count.value for count in counts if 1 < count.value < 1000}
    factors += list(given.values())[:_MOST_FACTORS]
    if len(factors) > 1:
        factors.append(factors[0] * factors[1])  # For each guest, for each night.
    periods = {DAYS[each.per] for each in operands if each.per}
    lengths = [each.readings[0] for each in _operands(statement, scene, "duration")[:1]]
    return factors + [number for _, number, size in lengths if size in periods and number > 1]


def _totals(statement: Statement, scene: Scene, dimension: str) -> Iterator[float]:
    """The sums of a run of the figures just shown, and of those that one word names."""
    shown = [figure for figure in scene.shown[::-1] if figure.dimension == dimension]
    # Each line of a bill may show its own working, before or after its result.
    lines = [list(line) for _, line in groupby(shown, attrgetter("sentence"))]
    results = [[line[0] for line in lines], [line[-1] for line in lines]]
    for run in (shown, shown[1:], shown[2:], *results):
        yield from list(accumulate(figure.value for figure in run))[1:]
    for word in statement.about:
        facts = scene.sources.facts.get(word, [])[-40:]
        if len(named := [each.value for each, _ in facts if each.dimension == dimension]) > 1:
            yield sum(named)


def _amounts(statement: Statement, figure: Figure, scene: Scene) -> Iterator[float]:
    dimensions = _COUNTS if figure.dimension in _COUNTS else (figure.dimension,)
    operands = _operands(statement, scene, *dimensions)
    if figure.dimension == "money":
        bare = _operands(statement, scene, "")
        operands += [each for each in bare if len(operands) < 2 or each.near & figure.near]
    is_sum = statement.says("sums")
    is_difference = statement.says("differences") or statement.before[-1:] == ("up",)
    is_difference |= figure.dimension == "count" and "free" in statement.after[1:2]
    # A fee or a product that no source names is not worked out from others.
    is_known = sum(word not in scene.sources.lines for word in figure.near) <= len(figure.near) / 3
    for (dimension, total, _), is_of_records in scene.sources.totals[-_MOST_TOTALS:]:
        if dimension in dimensions and (is_sum or (is_of_records and is_known)):
            yield total
    yield from _totals(statement, scene, figure.dimension) if is_sum else ()
    for a, b in combinations(operands, 2):
        if is_sum or (a.near & statement.about and b.near & statement.about):
            yield a.value + b.value
        if is_difference:
            yield abs(a.value - b.value)
    has_working = any(word[0].isdigit() or word in _FACTORS for word in statement.before)
    if is_sum or is_difference or is_known or has_working or statement.says("shares"):
        yield from _multiples(statement, figure, operands, scene)


def _multiples(
    statement: Statement, figure: Figure, operands: list[Figure], scene: Scene
) -> Iterator[float]:
    amounts, factors = (
        [each.value for each in operands],
        _factors(statement, figure, operands, scene),
    )
    products = [amount * factor for amount, factor in product(amounts, factors)]
    yield from products
    if statement.says("shares") or " " in statement.text:
        parts = factors + _values(statement, scene, "count")[:2]
        yield from (amount / part for amount, part in product(amounts, parts) if part)
    if amounts and "average" in statement.before:
        yield sum(amounts) / len(amounts)
    for rate in operands if statement.says("periods") else ():
        if rate.per in ("month", "year"):
            yield rate.value * 12 if rate.per == "month" else rate.value / 12
    for amount, share in product(amounts + products[:2], _values(statement, scene, "percent")[:4]):
        yield from (amount * part / 100 for part in (share, 100 - share, 100 + share))
    if factors and statement.says("sums"):
        # Two things for several people, or several of one thing with a fee or less a credit.
        yield from (sum(amounts[:2]) * factor for factor in factors)
        for a, b in permutations(amounts[:3], 2):
            yield a * factors[0] + (-b if statement.says("differences") else b)


def _percentages(statement: Statement, scene: Scene) -> Iterator[float]:
    for dimension in ("money", "count", "data", "area", "") if statement.says("ratios") else ():
        for a, b in combinations(sorted(filter(None, _values(statement, scene, dimension)[:3])), 2):
            yield from (100 * a / b, 100 * (b - a) / b, 100 * (b - a) / a)
    for a, b in combinations(_values(statement, scene, "percent")[:3], 2):
        if statement.says("sums") or statement.says("differences"):
            yield from (a + b, abs(a - b))


def _dates(statement: Statement, scene: Scene) -> Iterator[date]:
    today = scene.terms.today
    yield from [today] if today else []
    for mention in scene.asked.mentions[:4]:
        yield from values.days(mention, scene.terms) if mention.number is None else ()
    for each in _operands(statement, scene, "date"):
        with suppress(ValueError):
            yield date(each.year or (today or date(2024, 1, 1)).year, *divmod(int(each.value), 100))


def _is_counted(statement: Statement, figure: Figure, scene: Scene) -> bool:
    """Whether a small number may come from counting what the sources or the draft list."""
    sources, number, noun = scene.sources, figure.value, figure.noun
    if figure.dimension not in _COUNTS or number % 1 or number > _LARGEST_COUNT:
        return False
    commas = " ".join(statement.after).partition(":")[2].count(",")
    is_listed = number == scene.items or (":" in statement.after and number - commas in (1, 2))
    if is_listed or statement.follows("pointers"):
        return True
    # The things may be listed in one line, have a line each, or be called "dual" or "triple".
    lines = [place.line for place in sources.lines.get(noun, [])[-40:]]
    lists = [
        line.text.replace(", and ", ", ").replace(" and ", ", ")
        for line in lines
        if not line.figures
    ]
    if number > 1 and any(text.count(", ") + 1 == number for text in lists):
        return True
    is_stated = any(each.noun == noun for each, _ in sources.dimensions.get("count", [])[-40:])
    if noun and (is_stated or noun in sources.lengths):
        return number < max(sources.lengths.get(noun, [0])[-40:])
    sizes = [size for word, size in words.MULTIPLES.items() if word in sources.lines]
    return number > 1 and (number <= len(lines) or number in sizes + sources.lengths[""][-40:])


def _results(statement: Statement, figure: Figure, scene: Scene) -> Iterator[float]:
    if figure.dimension == "date":
        lengths = [0, *_values(statement, scene, "duration")[:3]]
        for start, days in product(_dates(statement, scene), lengths):
            with suppress(OverflowError):
                if figure.year in (None, (end := start + timedelta(days)).year):
                    yield 100 * end.month + end.day
    elif figure.dimension == "percent":
        yield from _percentages(statement, scene)
    elif figure.dimension != "clock":
        yield from _amounts(statement, figure, scene)
    if figure.dimension == "duration":
        yield from (abs((a - b).days) for a, b in combinations(_dates(statement, scene), 2))


def derives(statement: Statement, figure: Figure, scene: Scene, is_misplaced: bool) -> bool:
    """A figure that the sources give for something else must be presented as a result."""
    if figure.noun and figure.value in scene.sources.lengths.get(figure.noun, [])[-40:]:
        return True
    if is_misplaced and not (statement.says("sums") or statement.says("differences")):
        return False
    is_repeated = any(each.readings == figure.readings for each in scene.shown)
    if (is_repeated and not (is_misplaced or figure.noun)) or _is_counted(statement, figure, scene):
        return True
    low, high = bounds(statement, reading := figure.readings[0])
    if figure.dimension == "money" and not statement.follows("hedges", 2) and high - low < 1.1:
        low, high = reading.number - _CENT, reading.number + _CENT
    return any(low <= each / reading.size <= high for each in _results(statement, figure, scene))
