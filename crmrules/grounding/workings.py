"""The arithmetic that agents really do, on the few figures that the conversation has at hand.

Any number is some sum of a few dozen others. So an operand must have been shown or named, and an
operation must fit the sentence's words.
"""

from collections.abc import Iterator
from itertools import accumulate, combinations, groupby, permutations, product
from operator import attrgetter

from crmrules.grounding import timings, words
from crmrules.grounding.figures import Figure
from crmrules.grounding.scene import Scene
from crmrules.grounding.sources import CUSTOMER
from crmrules.grounding.statements import Statement
from crmrules.grounding.support import bounds, step_of
from crmrules.types.mention import DAYS

_MOST_FACTORS, _MOST_TOTALS = 3, 80
_LARGEST_COUNT = 12
_CENT = 0.0101
_COUNTS = ("count", "")
_FACTORS = {"half": 0.5, "double": 2, "twice": 2, "both": 2}


def _is_precise(figure: Figure) -> bool:
    """Whether it has so many digits that no working reaches it by chance, whatever the wording."""
    number = figure.readings[0].number
    return number >= 100 * step_of(number) and (number > 1000 or bool(number % 1))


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
    periods = {DAYS[each.per] for each in operands if each.per}
    lengths = [each.readings[0] for each in scene.operands(statement, "duration")[:1]]
    factors += [number for _, number, size in lengths if size in periods and number > 1]
    # For each guest, for each night.
    return factors + [factors[0] * factor for factor in {*factors[1:2], *factors[1:][-1:]}]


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
    operands = scene.operands(statement, *dimensions)
    if figure.dimension == "money":
        bare = scene.operands(statement, "")
        operands += [each for each in bare if len(operands) < 2 or each.near & figure.near]
    is_sum = statement.says("sums") or _is_precise(figure)
    is_difference = statement.is_difference or _is_precise(figure)
    is_difference |= figure.dimension != "money" and "free" in statement.after[1:4]
    # A fee or a product that no source names is not worked out from others.
    is_known = sum(word not in scene.sources.lines for word in figure.near) <= len(figure.near) / 3
    for (dimension, total, _), is_of_records in scene.sources.totals[-_MOST_TOTALS:]:
        if dimension in dimensions and (is_sum or (is_of_records and (is_known or figure.noun))):
            yield total
    yield from _totals(statement, scene, figure.dimension) if is_sum else ()
    for a, b in combinations(operands, 2):
        if is_sum or (a.near & statement.about and b.near & statement.about):
            yield a.value + b.value
        if is_difference:
            yield abs(a.value - b.value)
    for rate, other in permutations(operands, 2) if is_difference else ():
        if rate.per == "month" and other.per != "month":
            yield abs(12 * rate.value - other.value)
    has_working = (
        any(each.per for each in operands)
        or bool(scene.beside)
        or not _FACTORS.keys().isdisjoint(statement.before)
    )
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
        parts = factors + scene.values(statement, "count")[:2]
        yield from (amount / part for amount, part in product(amounts, parts) if part)
    if amounts and "average" in statement.before:
        yield sum(amounts) / len(amounts)
    rates = [each.value for each in operands if each.per == "month"]
    yearly = [12 * rate * factor for rate in rates[:3] for factor in [1, *factors[:1]]]
    if statement.says("periods"):
        yield from yearly
        products = yearly[:2] + products
    if figure.per == "month" or "monthly" in statement.about:
        yield from (amount / 12 for amount in amounts if amount not in rates)
    for amount, share in product(amounts + products[:4], scene.values(statement, "percent")[:4]):
        yield from (amount * part / 100 for part in (share, 100 - share, 100 + share))
    if factors and statement.says("sums"):
        # Two things for several people, or several of one thing with a fee or less a credit.
        yield from (sum(amounts[:2]) * factor for factor in factors)
        for a, b in permutations(amounts[:3], 2):
            yield a * factors[0] + (-b if statement.says("differences") else b)


def _percentages(statement: Statement, figure: Figure, scene: Scene) -> Iterator[float]:
    kinds = [("money",), _COUNTS, ("duration",), ("data",), ("area",)]
    for dimensions in kinds if statement.says("ratios") or _is_precise(figure) else ():
        for a, b in combinations(sorted(filter(None, scene.values(statement, *dimensions)[:3])), 2):
            yield from (100 * a / b, 100 * (b - a) / b, 100 * (b - a) / a)
    for a, b in combinations(scene.values(statement, "percent")[:3], 2):
        if statement.is_result:
            yield from (a + b, abs(a - b))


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


def _is_multiplier(figure: Figure, scene: Scene) -> bool:
    """Whether the agent only supposes a count, to price it: "two passes would be $16"."""
    prices = [fact.figure for fact in scene.sources.dimensions.get("money", [])[-_MOST_TOTALS:]]
    return figure.dimension == "count" and any(
        abs(figure.value * price.value - result.value) < _CENT
        for result, price in product(scene.beside, prices)
        if result.dimension == "money" and result.start > figure.start and figure.value > 1
    )


def _results(statement: Statement, figure: Figure, scene: Scene) -> Iterator[float]:
    yield from timings.results(statement, figure, scene)
    if figure.dimension == "percent":
        yield from _percentages(statement, figure, scene)
    elif figure.dimension not in ("date", "clock"):
        yield from _amounts(statement, figure, scene)


def derives(statement: Statement, figure: Figure, scene: Scene, is_misplaced: bool) -> bool:
    """A figure that the sources give for something else must be presented as a result."""
    if figure.noun and figure.value in scene.sources.lengths.get(figure.noun, [])[-40:]:
        return True
    if _is_multiplier(figure, scene):
        return True
    if is_misplaced and not statement.is_result:
        return False
    is_repeated = any(each.readings == figure.readings for each in scene.shown)
    if (is_repeated and not (is_misplaced or figure.noun)) or _is_counted(statement, figure, scene):
        return True
    reading = figure.readings[0]
    if figure.dimension == "clock":
        reading = reading._replace(number=reading.number % timings.HALF_DAY)
    low, high = bounds(statement, reading)
    if figure.dimension == "money" and not statement.follows("hedges", 2) and high - low < 1.1:
        low, high = reading.number - _CENT, reading.number + _CENT
    return any(low <= each / reading.size <= high for each in _results(statement, figure, scene))
