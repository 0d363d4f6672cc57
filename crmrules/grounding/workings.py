"""The arithmetic that agents really do, on the few figures that the conversation has at hand.

Any number is some sum of a few dozen others. So an operand must have been shown or named, and an
operation must fit the sentence's words.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import accumulate, chain, combinations, permutations, product
from typing import NamedTuple

from crmrules import values
from crmrules.grounding import words
from crmrules.grounding.figures import Figure
from crmrules.grounding.sources import CUSTOMER, Sources
from crmrules.grounding.statements import Statement
from crmrules.grounding.support import bounds
from crmrules.grounding.words import listed
from crmrules.text import Annotation
from crmrules.types.mention import DAYS
from crmrules.types.vocabulary import Terms

_MOST_SHOWN, _MOST_NAMED, _MOST_FACTORS = 6, 3, 3
_MOST_TOTALS = 80
_LARGEST_COUNT = 12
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


def _quantities(scene: Scene) -> list[float]:
    """How many there are, as the agent, the customer or a record has said, the latest first."""
    facts = [fact for each in _COUNTS for fact in scene.sources.dimensions.get(each, [])[:-9:-1]]
    given = [
        f
        for f, (line, origin) in facts
        if origin == CUSTOMER or (line.record and f.noun) or " x " in line.text
    ]
    counts = [each.value for each in (*scene.shown[:-13:-1], *given) if each.dimension in _COUNTS]
    return [count for count in dict.fromkeys(counts) if 1 < count < 1000]


def _totals(statement: Statement, scene: Scene, dimension: str) -> Iterator[float]:
    """The sums of a run of the figures just shown, and of those that the sentence names."""
    shown = [figure.value for figure in scene.shown[::-1] if figure.dimension == dimension]
    for skipped in range(3):
        yield from list(accumulate(shown[skipped:]))[1:]
    for word in statement.about:
        facts = scene.sources.facts.get(word, [])[-40:]
        named = [figure.value for figure, _ in facts if figure.dimension == dimension]
        yield from [sum(named)] * (len(named) > 1)


def _amounts(statement: Statement, figure: Figure, scene: Scene) -> Iterator[float]:
    dimensions = _COUNTS if figure.dimension in _COUNTS else (figure.dimension,)
    operands = _operands(statement, scene, *dimensions)
    if figure.dimension == "money" and len(operands) < 2:
        operands += _operands(statement, scene, "")
    amounts = [each.value for each in operands]
    is_sum, is_difference = statement.says("sums"), statement.says("differences")
    # A fee or a product that no source names is not worked out from others.
    is_known = sum(word not in scene.sources.lines for word in figure.near) <= len(figure.near) / 3
    sums = list(_totals(statement, scene, figure.dimension)) if is_sum else []
    for (dimension, total, _), is_of_records in scene.sources.totals[-_MOST_TOTALS:]:
        if dimension in dimensions and (is_sum or (is_of_records and is_known)):
            sums.append(total)
    sums += [sum(amounts) / len(amounts)] if amounts and "average" in statement.before else []
    for a, b in combinations(operands, 2):
        if is_sum or (a.near & statement.about and b.near & statement.about):
            sums.append(a.value + b.value)
        if is_difference:
            yield abs(a.value - b.value)
    yield from sums
    factors = [factor for word, factor in _FACTORS.items() if word in statement.before]
    if not (
        is_sum
        or is_difference
        or is_known
        or factors
        or statement.says("shares")
        or any(word[0].isdigit() for word in statement.before)
    ):
        return
    if figure.dimension == "money":
        factors += _quantities(scene)[:_MOST_FACTORS]
        factors += [
            each.readings[0].number
            for each in _operands(statement, scene, "duration")[:1]
            if any(a.per and DAYS[a.per] == each.readings[0].size for a in operands)
            and each.readings[0].number > 1
        ]
    products = [amount * factor for amount, factor in product(amounts, factors)]
    yield from products
    if statement.says("shares") or words.lowered(statement.text)[1:]:
        parts = factors + _values(statement, scene, "count")[:2]
        yield from (amount / part for amount, part in product(amounts, parts) if part)
    if figure.dimension == "money" and listed("periods") & {
        *words.lowered(statement.text),
        *statement.before,
        *statement.after,
    }:
        yield from (
            each.value * (12 if each.per == "month" else 1 / 12) for each in operands if each.per
        )
    for amount, rate in product(amounts + products[:2], _values(statement, scene, "percent")[:2]):
        yield from (amount * share / 100 for share in (rate, 100 - rate, 100 + rate))
    if is_sum and factors:
        # The price of two things for several people, and of several of one thing with another.
        yield from (sum(amounts[:2]) * factor for factor in factors)
        for a, b in permutations(amounts[:3], 2):
            yield a * factors[0] + b


def _percentages(statement: Statement, scene: Scene) -> Iterator[float]:
    for dimension in ("money", "count", "data", "area", "") if statement.says("ratios") else ():
        for a, b in combinations(sorted(filter(None, _values(statement, scene, dimension)[:3])), 2):
            yield from (100 * a / b, 100 * (b - a) / b, 100 * (b - a) / a)
    for a, b in combinations(_values(statement, scene, "percent")[:3], 2):
        yield from [a + b] * statement.says("sums") + [abs(a - b)] * statement.says("differences")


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
    sources, number = scene.sources, figure.value
    if figure.dimension not in ("count", "") or number % 1:
        return False
    if number in sources.lengths.get(figure.noun, [])[-40:] and figure.noun:
        return True
    if number > _LARGEST_COUNT:
        return False
    listing = statement.after[statement.after.index(":") :] if ":" in statement.after else ()
    is_listed = number in (scene.items, listing.count(",") + 1, listing.count(",") + 2) and (
        listing or number == scene.items
    )
    if is_listed or statement.follows("pointers"):
        return True
    is_stated = any(f.figure.noun == figure.noun for f in sources.dimensions.get("count", [])[-40:])
    if figure.noun and (is_stated or figure.noun in sources.lengths):
        return number < max(sources.lengths.get(figure.noun, [0]))
    return (
        1 < number <= len(sources.lines.get(figure.noun, []))
        or number in sources.lengths.get("", [])[-40:]
    )


def _results(statement: Statement, figure: Figure, scene: Scene) -> Iterator[float]:
    if figure.dimension == "date":
        lengths = [0, *_values(statement, scene, "duration")[:3]]
        for start, days in product(_dates(statement, scene), lengths):
            with suppress(OverflowError):
                end = start + timedelta(days)
                yield from [100 * end.month + end.day] * (figure.year in (None, end.year))
        return
    if figure.dimension == "duration":
        yield from (abs((a - b).days) for a, b in combinations(_dates(statement, scene), 2))
    if figure.dimension == "percent":
        yield from _percentages(statement, scene)
    elif figure.dimension != "clock":
        yield from _amounts(statement, figure, scene)


def derives(statement: Statement, figure: Figure, scene: Scene, is_misplaced: bool) -> bool:
    """A figure that the sources give for something else must be presented as a result."""
    is_result = statement.says("sums") or statement.says("differences")
    reading = figure.readings[0]
    low, high = bounds(statement, reading)
    if is_misplaced:
        is_listed = figure.noun and figure.value in scene.sources.lengths.get(figure.noun, [])[-40:]
        if is_listed or not is_result:
            return bool(is_listed)
    repeated = [each.value for each in scene.shown if each.dimension == figure.dimension]
    results = chain(
        () if is_misplaced or figure.noun else repeated, _results(statement, figure, scene)
    )
    return _is_counted(statement, figure, scene) or any(
        low <= r / reading.size <= high for r in results
    )
