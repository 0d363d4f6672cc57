"""Works a figure out from others, where that could hardly succeed by chance.

A few dozen numbers can be added and subtracted into almost any other. So each way of working is
tried with everything else that it yields, and counts only while few of the figure's neighbours,
written just as precisely, would have been reached too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, permutations

from crmrules.resolve.grounding import matching, units
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.sources import Fact, Sources

WORKED = re.compile(
    r"[=×+]|\b(?:(?:sub)?total\w*|sum|altogether|together|combined|overall|in all|all in|both|plus"
    r"|minus|differen\w+|remain\w*|left|leav\w+|sav\w+|more|less|fewer|extra|additional|cheaper"
    r"|dearer|higher|lower|longer|shorter|short|after|including|net|balance|owe\w*|due|comes? to"
    r"|works? out|brings?|mak\w+|adds?|added|increase\w*|decrease\w*|reduc\w+|drops?|ris\w+|rose|up"
    r"(?! to)|down|off|discount\w*|refund\w*|back|each|apiece|pay|charged|would|that's|that is|so"
    r"|which is|equals?|equivalent|annual\w*|yearly|(?:a|per|the|first) year|tax|vat|spare|still"
    r"|another|over|under|above|below|used|average|split|become\w*|ago|layover|duration|across"
    r"|for (?:the |all |your )?(?:\d+|two|three|four|five|six|ten|twelve)|between|instead)\b",
    re.IGNORECASE,
)
_ODDS_IF_SAID, _ODDS_IF_NOT = 0.2, 0.02
_FEW, _MANY = 8, 40
_FEWEST_NEIGHBOURS = 10
_PERIODS = {"month": (12, 3), "quarter": (4,), "week": (52,), "day": (7, 30), "year": (1 / 12,)}


@dataclass(frozen=True)
class _Operands:
    amounts: list[float]
    counts: list[float]
    rates: list[float]


def _distinct(values: Iterable[float | None], most: int) -> list[float]:
    return list(dict.fromkeys(value for value in values if value))[:most]


def _amount(claim: Figure, other: Figure) -> float | None:
    """Another figure in the claim's unit, if the two can be added."""
    if claim.kind == "percent":
        return other.value if other.kind in ("money", "number", "measure") else None
    if claim.kind == other.kind and claim.kind in ("duration", "measure"):
        return units.convert(other.value, other.unit, claim.unit)
    if claim.kind == other.kind == "money":
        is_foreign = claim.currencies and other.currencies
        return None if is_foreign and not {*claim.currencies} & {*other.currencies} else other.value
    if claim.kind == other.kind == "number":
        is_apart = claim.unit and other.unit and claim.unit not in other.near | {other.unit}
        return None if is_apart and not other.key else other.value
    is_open = other.kind == "number" and other.unit is None and other.key
    is_sum = claim.kind == "number" and claim.unit is None and other.kind == "money"
    return other.value if (is_open and not other.key.endswith("id")) or is_sum else None


def _operands(
    claim: Figure, figures: Sequence[Figure], sizes: Iterable[int], most: int
) -> _Operands:
    counts = [
        figure.value
        for figure in figures
        if figure.kind in ("number", "duration", "measure")
        and (figure.kind != claim.kind or figure.unit != claim.unit)
        and figure.value != 1
        and (figure.unit or figure.value < 1000)
    ]
    periods = [n for figure in figures for n in _PERIODS.get(figure.per or "", ())]
    if claim.per in ("year", "month") or {"annual"} & claim.near:
        periods.append(12)
    rates = [figure.value / 100 for figure in figures if figure.kind == "percent"]
    rates += [f.value for f in figures if f.kind == "number" and f.key and f.value < 1]
    return _Operands(
        _distinct((_amount(claim, figure) for figure in figures), most),
        _distinct([*counts[:5], *periods, *(size for size in sizes if size > 1)], 7),
        _distinct(rates, 4),
    )


def _shares(of: _Operands) -> Iterator[list[float]]:
    pairs = list(permutations(of.amounts, 2))
    yield [100 * v for a, b in combinations(of.rates, 2) for v in (a + b, abs(a - b))]
    yield [100 * (1 - rate) for rate in of.rates]
    yield [100 * v for a, b in pairs for v in (a / b, abs(a - b) / b)]
    yield [100 * abs(a * n - b) / (a * n) for a, b in pairs for n in of.counts]


def _workings(of: _Operands) -> Iterator[list[float]]:
    """What each way of working yields, simplest first."""
    pairs = list(combinations(of.amounts, 2))
    sums, gaps = [a + b for a, b in pairs], [abs(a - b) for a, b in pairs]
    yield sums + gaps
    few = of.amounts[:_FEW]
    factors = [factor for rate in of.rates for factor in (rate, 1 - rate, 1 + rate)]
    yield [a * factor for a in of.amounts for factor in factors]
    yield [a * n for a in of.amounts for n in of.counts]
    if few != of.amounts:
        return
    products = [a * n for a in few for n in of.counts]
    yield [sum(three) for three in combinations(few, 3)] + [sum(few)]
    yield [a / n for a in few for n in of.counts]
    yield [total * factor for total in [*sums, sum(few), *products] for factor in factors]
    yield [total * n for total in sums + gaps for n in of.counts]
    yield [abs(product + sign * a) for product in products for a in few for sign in (1, -1)]
    yield [abs(a + b - c) for a, b in pairs for c in few if c not in (a, b)]
    yield [a * n * m for a in few for n, m in combinations(of.counts, 2)]
    yield [a * factor + b for a, b in permutations(few, 2) for factor in factors]
    yield [a * abs(n - m) for a in few for n, m in combinations(of.counts, 2)]
    yield [a + b for a, b in combinations(products, 2)]
    yield [sum(four) for four in combinations(few, 4)]


def _columns(claim: Figure, facts: list[Fact]) -> list[float]:
    """The total of each field over a list of records, also when weighted by their quantities."""
    columns: dict[tuple[str, str], list[tuple[float, str]]] = defaultdict(list)
    quantities = {}
    for figure, place in facts:
        if re.search(r"\b(?:qty|quantity)\b", figure.key):
            quantities[place.line.record] = figure.value
        if figure.key and (amount := _amount(claim, figure)):
            columns[place.origin, figure.key].append((amount, place.line.record))
    rows = [column for column in columns.values() if len(column) > 1]
    totals = [sum(amount for amount, _ in column) for column in rows]
    return totals + [sum(a * quantities.get(record, 1) for a, record in column) for column in rows]


def _attempts(claim: Figure, shown: Sequence[Figure], sources: Sources) -> Iterator[list[float]]:
    """Works first from what the agent has shown, then from what the sources say on the subject."""
    kinds = dict.fromkeys((claim.kind, "money", "number", "percent", "duration", "measure"))
    latest = [fact for kind in kinds for fact in sources.of_kind(kind)]
    heard = claim.near | claim.wide
    related = sorted(latest, key=lambda fact: -len(heard & fact.figure.near))
    said = [fact.figure for kind in kinds for fact in sources.said(kind)]
    recent = list(reversed(shown))
    work = _shares if claim.kind == "percent" else _workings
    sizes = sorted(sources.sizes)[:4]
    totals = [] if claim.kind == "percent" else _columns(claim, latest)
    run = [amount for figure in recent if (amount := _amount(claim, figure))]
    yield totals + ([] if claim.kind == "percent" else list(accumulate(run[:20]))[1:])
    known = recent[:_FEW] + said + [Figure(0, 0, claim.kind, t, claim.unit) for t in totals[:1]]
    ways = [
        work(_operands(claim, recent, sizes, 4)),
        work(_operands(claim, known + [fact.figure for fact in related], sizes, _FEW)),
    ]
    wider = work(_operands(claim, recent + [fact.figure for fact in related], sizes, _MANY))
    for depth, results in enumerate(zip(*ways, strict=True)):
        yield from results
        if depth == 3:
            yield next(wider)
    yield from wider


def derives(claim: Assertion, figure: Figure, shown: Sequence[Figure], sources: Sources) -> bool:
    """Whether a figure is a simple sum, difference, multiple or percentage of supported ones."""
    value = figure.value
    is_said = bool(
        WORKED.search(
            f"{claim.lead[-60:] * claim.lead.endswith(':')} {claim.before} {claim.text} {claim.after}"
        )
    )
    if not value:
        return is_said
    low, high = matching.bounds(claim, value)
    if figure.kind == "percent" and value % 1 == 0:
        low, high = min(low, value - 0.5), max(high, value + 0.5)
    grain = max(
        min(matching.step(value), 5 if value < 200 else 10 if value < 2000 else 100), high - low
    )
    reach = max(value / 2, grain * _FEWEST_NEIGHBOURS / 2)
    neighbours = (value + reach - max(0, value - reach)) / grain
    allowed = neighbours * (_ODDS_IF_SAID if is_said else _ODDS_IF_NOT)
    reached: set[int] = set()
    for attempt, results in enumerate(_attempts(figure, shown, sources)):
        for result in results:
            steps = round((result - value) / grain)
            if abs(result - value) <= reach and low <= result - steps * grain <= high:
                reached.add(steps)
        is_plain = is_said and attempt < 2
        if 0 in reached and (is_plain or len(reached) - is_said <= allowed):
            return True
        if len(reached) > allowed + 1 and attempt:
            return False
    return False
