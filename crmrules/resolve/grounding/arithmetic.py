"""Works a figure out from others, where that could hardly succeed by chance.

A few dozen numbers can be added and subtracted into almost any other. So each way of working is
tried with everything else that it yields, and counts only while few of the figure's neighbours,
written just as precisely, would have been reached too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import (
    accumulate,
    combinations,
    combinations_with_replacement,
    permutations,
    zip_longest,
)

from crmrules.resolve.grounding import matching, units, words
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.figures import Figure, is_year
from crmrules.resolve.grounding.sources import CUSTOMER, Fact, Sources

_WORKED = re.compile(
    r"[=×]| \+ |\b(?:(?:sub)?total\w*|sum|altogether|together|combined|overall|in all|all in|both"
    r"|plus|minus|differen\w+|remain\w*|left|leav\w+|sav(?:e|es|ed|ing|ings)|more(?! than \W?\d)"
    r"|less(?! than \W?\d)|fewer|extra|additional|cheaper|dearer|higher|lower|longer|shorter|short"
    r"|past|gr[eo]w\w*|gain\w*|(?:fell|rose|cut) by|half|double\w*|twice"
    r"|including|net|balance|owe\w*|(?:comes?|came|amounts?) to|works? out|brings?|adds?|added"
    r"|increase\w*|decrease\w*|reduc\w+|drops?|rises?|(?:goes|go|went|is|are) (?:up(?! to)|down)"
    r"|apiece|(?:would|'d) (?:be|cost|get|pay)|that's|that is|which is|that makes|equals?"
    r"|equivalent|spare|still"
    r"|another|used|unused|average|split|becomes?|across|over (?:the|your) (?:limit|budget|\w+ance)"
    r"|after (?:the |your |a |an )?(?:\S+ ){0,2}(?:discount|tax|credit|fee|deduct\w*)"
    r"|for (?:the |all |your )?(?:\d+|two|three|four|five|six|ten|twelve) (?!day|hour|week))\b",
    re.IGNORECASE,
)
_LEFT_OVER = re.compile(r"(?: \w+)? (?:free|available|open|to go)\b")
_PRICES_A_THING = re.compile(r"(?!Your |The |Th[ia][st] )(?:[\w-]+ ){1,4}(?:is|are|costs?) ")
_SHARED_OUT = re.compile(
    r"\b(?:each|apiece|per|split|average|a (?:month|day|week|head|person)|monthly|half)\b|/", re.I
)
_ODDS_IF_SAID, _ODDS_FOR_MONEY, _ODDS = 0.15, 0.05, 0.02
_FEWEST, _FEW, _MANY = 4, 8, 32
_PERIODS = {"month": (12,), "quarter": (4,), "week": (52,), "day": (7, 30), "year": (1 / 12,)}
_FACTORS = {"half": 0.5, "double": 2, "twice": 2, "both": 2, "two": 2, "pair": 2, "triple": 3}
_RESULTS = frozenset(map(words.sense, ("refund", "discount", "tax")))


@dataclass(frozen=True)
class _Operands:
    amounts: list[float]
    counts: list[float]
    rates: list[float]
    divides: bool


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
        return None if is_apart and other.unit != words.ANY_THING else other.value
    is_open = other.kind == "number" and other.unit is None and other.key
    is_sum = claim.kind == "number" and claim.unit is None and other.kind == "money"
    return other.value if (is_open and not words.is_label(other.key)) or is_sum else None


def _counts(claim: Figure, figures: Sequence[Figure]) -> Iterator[float]:
    """What an amount may be multiplied by. A length of time counts only beside a rate."""
    rates = {figure.per for figure in figures if figure.per}
    for figure in figures:
        if figure.kind == "duration":
            if figure.unit in rates or claim.per:
                yield figure.value
            for per in sorted(rates - {figure.unit}):
                if (count := units.convert(figure.value, figure.unit, per) or 0) % 1 == 0:
                    yield count
        elif figure.kind in ("number", "measure") and (figure.unit or figure.value < 1000):
            is_own_unit = (figure.kind, figure.unit) == (claim.kind, claim.unit)
            if not is_own_unit and not words.is_label(figure.key):
                yield figure.value


def _operands(claim: Assertion, figure: Figure, pool: Sequence[Figure], most: int) -> _Operands:
    counts = _distinct((count for count in _counts(figure, pool) if count != 1), most // 2 + 1)
    if figure.per or re.search("year|annual|month", claim.sentence, re.IGNORECASE):
        counts += [count for each in pool for count in _PERIODS.get(each.per or "", ())]
        counts += [12] if figure.per in ("year", "month") else []
    told = [_FACTORS[word] for word in words.tokens(claim.sentence) if word in _FACTORS]
    counts[:0] = told
    rates = [each.value / 100 for each in pool if each.kind == "percent"]
    rates += [each.value for each in pool if each.kind == "number" and each.key and each.value < 1]
    amounts = (_amount(figure, each) for each in pool)
    return _Operands(
        _distinct((amount for amount in amounts if amount != figure.value), most),
        _distinct(counts, 6),
        _distinct(rates, 3),
        bool(_SHARED_OUT.search(claim.sentence) or " a " in claim.text),
    )


def _shares(of: _Operands) -> Iterator[list[float]]:
    pairs = list(permutations(of.amounts, 2))
    changes = [100 * v for a, b in pairs for v in (a / b, abs(a - b) / b)]
    yield changes + [100 * v for a, b in combinations(of.rates, 2) for v in (a + b, abs(a - b))]
    yield [100 * (1 - rate) for rate in of.rates]
    yield [100 * (1 - (1 - a) * (1 - b)) for a, b in combinations(of.rates, 2)]
    if len(of.amounts) <= _FEWEST:
        yield [100 * abs(a * n - b) / (a * n) for a, b in pairs for n in {12, *of.counts}]


def _workings(of: _Operands) -> Iterator[list[float]]:
    """What each way of working yields, simplest first."""
    amounts, counts = of.amounts, of.counts
    pairs = list(combinations(amounts, 2))
    sums, gaps = [a + b for a, b in pairs], [abs(a - b) for a, b in pairs]
    factors = [factor for rate in of.rates for factor in (rate, 1 - rate, 1 + rate)]
    products = [a * n for a in amounts for n in counts]
    yield sums + gaps
    yield [a * factor for a in amounts for factor in factors] + products
    if len(amounts) > _FEW:
        return
    yield [sum(three) for three in combinations(amounts, 3)] + [sum(amounts)] * bool(pairs)
    yield [a / n for a in amounts for n in counts if of.divides]
    yield [total * factor for total in [*sums, sum(amounts), *products] for factor in factors]
    yield [total * n for total in sums + gaps for n in counts]
    yield [abs(a * n + s * b) for a, b in permutations(amounts, 2) for n in counts for s in (1, -1)]
    yield [abs(a + b - c) for a, b in pairs for c in amounts if c not in (a, b)]
    twice = [a * n * m for a in amounts for n, m in combinations_with_replacement(counts, 2)]
    yield twice
    yield [a * factor + b for a, b in permutations(amounts, 2) for factor in factors]
    yield [a * abs(n - m) for a in amounts for n, m in combinations(counts, 2)]
    yield [a * n + b * m for a, b in pairs for n, m in permutations(counts, 2)]
    yield [sum(four) for four in combinations(amounts, 4)]
    yield [total * factor for total in twice for factor in factors]


def _totals(claim: Figure, facts: list[Fact]) -> list[float]:
    """The total of each field over a list of records, also when weighted by their quantities."""
    columns: dict[tuple[str, str], list[tuple[float, str]]] = defaultdict(list)
    quantities = {}
    for figure, place in facts:
        if figure.unit == words.ANY_THING:
            quantities[place.line.record] = figure.value
        if figure.key and (amount := _amount(claim, figure)):
            columns[place.origin, figure.key].append((amount, place.line.record))
    rows = [column for column in columns.values() if len(column) > 1]
    weighted = [sum(a * quantities.get(record, 1) for a, record in column) for column in rows]
    return weighted + [sum(amount for amount, _ in column) for column in rows]


def _attempts(
    claim: Assertion, figure: Figure, shown: Sequence[Figure], sources: Sources, only: float | None
) -> Iterator[list[float]]:
    """Works from what the agent has just shown, and from what the sources say on the subject."""
    kinds = dict.fromkeys((figure.kind, "money", "number", "percent", "duration", "measure"))
    latest = [fact for kind in kinds for fact in sources.of_kind(kind)]
    facts = sources.ranked([*latest, *sources.about(claim.topic)], figure.near, claim.topic)
    related = [fact.figure for fact in facts]
    said = [fact.figure for kind in kinds for fact in sources.said(kind)]
    recent = [each for each in reversed(shown) if each.kind in kinds]
    sizes = [Figure(0, 0, "number", size, "record") for size in sources.latest_sizes(claim.topic)]
    work = _shares if figure.kind == "percent" else _workings
    if only:
        pool = recent[:_FEWEST] + said + sizes + related
        yield from work(replace(_operands(claim, figure, pool, _FEWEST), amounts=[only]))
        return
    totals = _totals(figure, latest) if figure.kind != "percent" else []
    run = [amount for each in recent if (amount := _amount(figure, each))]
    yield totals + (list(accumulate(run[:20]))[1:] if figure.kind != "percent" else [])
    # A total less all its other parts would support any one of them.
    is_part = any(each.value == figure.value for each in related)
    summed = [Figure(0, 0, figure.kind, total, figure.unit) for total in totals[:1] if not is_part]
    pools = (
        (recent + said + sizes, _FEWEST),
        (recent[:2] + said[:3] + sizes + related, _FEWEST),
        (recent + said + sizes + summed + related, _FEW),
        (said[:3] + sizes + related, _FEW),
    )
    ways = [work(_operands(claim, figure, pool, most)) for pool, most in pools]
    wider = work(_operands(claim, figure, recent[:_FEW] + related, _MANY))
    yield next(ways[0])
    last = _operands(claim, figure, recent[:2] + said[:3] + related, 1)
    factors = last.rates + last.counts if figure.kind != "percent" else []
    yield [a * factor for a in last.amounts for factor in factors if recent]
    for depth, results in enumerate(zip_longest(*ways, fillvalue=[])):
        yield from results
        if depth == 5:
            yield next(wider)
    yield from wider


def is_said(claim: Assertion, figure: Figure) -> bool:
    """Whether the wording presents a figure as the result of a calculation."""
    lead = claim.lead if claim.lead.endswith(":") else ""
    is_left = figure.kind == "number" and _LEFT_OVER.match(claim.after)
    return bool(is_left or _WORKED.search(f"{lead} {claim.sentence}"))


def _is_unheard_of(claim: Assertion, sources: Sources) -> bool:
    """A fee or a product that the sources never mention is no sum of those that they do."""
    if claim.figure and claim.figure.near and _PRICES_A_THING.fullmatch(claim.before):
        priced = (fact for fact in sources.about(claim.topic) if fact.place.origin != CUSTOMER)
        if not any(priced):
            return True
    return any(
        not sources.about(frozenset([word])) for word in (claim.subjects | claim.fees) - _RESULTS
    )


def _singled_out(figure: Figure, sources: Sources) -> float | None:
    """The one amount that a figure's words point to, which it may scale but not add to."""
    alike = (fact.figure for fact in sources.about(figure.near) if fact.figure.kind == figure.kind)
    pointed = [each for each in alike if each.near & figure.near & (words.SUBJECTS | figure.names)]
    amounts = _distinct((_amount(figure, each) for each in pointed), 2)
    return amounts[0] if len(amounts) == 1 else None


def _allowance(figure: Figure, said: bool, neighbours: float, sources: Sources) -> float:
    """How many of a figure's neighbours the workings may reach before a hit means nothing."""
    if said:
        return 2 + neighbours * _ODDS_IF_SAID
    if figure.kind == "money":
        return 2 + neighbours * _ODDS_FOR_MONEY
    alike = _distinct((_amount(figure, fact.figure) for fact in sources.of_kind(figure.kind)), _FEW)
    return 2 * (len(alike) < _FEWEST) + neighbours * _ODDS


def derives(claim: Assertion, figure: Figure, shown: Sequence[Figure], sources: Sources) -> bool:
    """Whether a figure is a simple sum, difference, multiple or percentage of supported ones."""
    value, said = figure.value, is_said(claim, figure)
    if not value:
        return said or figure.kind == "money"
    if not said and (is_year(figure) or _is_unheard_of(claim, sources)):
        return False
    low, high = matching.bounds(claim, value)
    if figure.kind == "percent" and value % 1 == 0:
        low, high = min(low, value - 0.5), max(high, value + 0.5)
    roundest = 5 if value < 200 else 10 if value < 2000 else 100
    grain = max(min(matching.step(value), roundest), high - low)
    reach = max(value / 2, 5 * grain)
    allowed = _allowance(figure, said, (reach + min(value, reach)) / grain, sources)
    only = None if said else _singled_out(figure, sources)
    reached: set[int] = set()
    for attempt, results in enumerate(_attempts(claim, figure, shown, sources, only)):
        for result in results:
            steps = round((result - value) / grain)
            if abs(result - value) <= reach and low <= result - steps * grain <= high:
                reached.add(steps)
        # A stated total of the figures just shown needs no benefit of the doubt.
        if len(reached) > allowed and not (said and attempt < 3):
            return False
        if 0 in reached:
            return True
    return False
