"""Decides whether a source's figure is the one that a draft states."""

import math
import re
from collections.abc import Hashable

from crmrules.resolve.grounding import units, words
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.figures import Date, Figure
from crmrules.resolve.grounding.sources import Fact, Sources, keys_of

_ROUGHLY = re.compile(
    r"(?:\b(?:(?P<above>over|more than|at least|above|upwards of)|(?P<below>under|less than|nearly"
    r"|almost|below|shy of)|about|around|roughly|approx\w*\.?|close to|some|circa) |[~≈] ?)$",
    re.IGNORECASE,
)
_SCALED = re.compile(r"\d ?(?:k|m|bn?|thousand|million|billion)\b", re.IGNORECASE)


def step(value: float) -> float:
    """The place of a value's last digit that is not zero: 100 for 1,200."""
    for power in range(12, -3, -1):
        if value >= 10**power and math.isclose(value, round(value, -power), abs_tol=1e-6):
            return float(10**power)
    return 0.01


def bounds(claim: Assertion, value: float) -> tuple[float, float]:
    """The values that a figure may stand for, given how roughly it is put."""
    rough = _ROUGHLY.search(claim.before[-16:])
    if rough or claim.after.startswith(("+", "-ish", " or so")):
        slack = min(max(step(value) / 2, 0.03 * value), 0.1 * value)
        reach = min(max(step(value), slack), 0.2 * value)
        if claim.after.startswith("+") or (rough and rough["above"]):
            return value, value + reach
        return (
            (value - reach, value) if rough and rough["below"] else (value - slack, value + slack)
        )
    slack = min(step(value) / 2, 0.05 * value) if _SCALED.search(claim.text) else 0.00501
    if claim.figure and claim.figure.kind != "money" and step(value) == 0.1:
        slack = 0.0499 if value < 99 else slack
    return value - slack, value + slack


def same_date(one: Date, other: Date) -> bool:
    """Whether the second date bears out every part of the first, or leaves its year open."""
    pairs = zip(one, other, (True, one[2] is not None, False), strict=True)
    return all(a is None or a == b or (b is None and open_) for a, b, open_ in pairs)


def comparable(claim: Figure, source: Figure) -> bool:
    """Whether two figures are of a kind. A number that counts nothing may be of any."""
    if claim.currencies and source.currencies and not {*claim.currencies} & {*source.currencies}:
        return False
    if claim.per and source.per and claim.per != source.per:
        return False
    if claim.kind == source.kind or {claim.kind, source.kind} & {"date", "time"}:
        return claim.kind == source.kind
    if {claim.unit, source.unit} == {"day", "night"}:
        return True
    bare = claim if claim.kind == "number" else source
    other = source if bare is claim else claim
    is_named = bare.unit is None or words.sense(other.unit or "") in bare.near
    return bare.kind == "number" and (is_named or (other.kind == "measure" and bool(bare.key)))


def _readings(claim: Figure, source: Figure) -> list[float]:
    """A source's value in the terms of the claim."""
    if claim.kind == source.kind and claim.kind in ("duration", "measure"):
        same = units.conversions(source.value, source.unit)
        return [value for value, unit in same if unit == claim.unit]
    if source.kind == "number" and claim.kind == "percent" and source.value <= 1:
        return [source.value, source.value * 100]
    if source.key and claim.kind == "money" and source.value >= 100 and source.value % 1 == 0:
        # Payment systems count in cents.
        in_cents = source.kind == "number" and (source.currencies or claim.value % 1)
        return [source.value, source.value / 100] if in_cents else [source.value]
    return [source.value]


def equal(claim: Figure, source: Figure, low: float, high: float) -> bool:
    if claim.dates and any(same_date(a, b) for a in claim.dates for b in source.dates):
        return True
    if claim.kind == "date":
        years = [year for year, month, _ in claim.dates if not month]
        return source.kind == "number" and source.value in years
    if source.kind == "date":
        return claim.kind == "number" and any(claim.value == date[0] for date in source.dates)
    if claim.kind == source.kind == "time":
        return (claim.value - source.value) % (720 if claim.unit or source.unit else 1440) == 0
    return comparable(claim, source) and any(low <= v <= high for v in _readings(claim, source))


def stated(claim: Assertion, figure: Figure) -> tuple[float, float]:
    """As `bounds`, but a source's sum may also lose its small change."""
    low, high = bounds(claim, figure.value)
    if figure.kind == "money" and figure.value >= 20 and not re.search(r"[.,]\d\d\b", claim.text):
        return min(low, figure.value - 0.25), max(high, figure.value + 0.25)
    return low, high


def candidates(claim: Assertion, figure: Figure, sources: Sources) -> list[Fact]:
    """The sources' figures of the same value and kind."""
    keys: list[Hashable] = keys_of(figure)
    if figure.kind not in ("date", "time"):
        keys += sorted({value for value, _ in units.conversions(figure.value, figure.unit)})
        keys += [round(figure.value * 100, 6), round(figure.value / 100, 6)]
    low, high = stated(claim, figure)
    found = sources.facts(keys, figure.near)
    if high - low > 0.02:
        found += sources.around(figure.value)
    return [fact for fact in found if equal(figure, fact.figure, low, high)]
