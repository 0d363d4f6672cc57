"""Decides whether a source's figure is the one that a draft states, and of the same thing."""

import math
import re
from collections.abc import Hashable
from typing import NamedTuple

from crmrules.resolve.grounding import units, words
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.figures import Date, Figure
from crmrules.resolve.grounding.sources import CUSTOMER, Fact, Sources, keys_of

_ROUGHLY = re.compile(
    r"(?:\b(?:(?P<above>over|more than|at least|above|upwards of)|(?P<below>under|less than|nearly"
    r"|almost|below|shy of)|about|around|roughly|approx\w*\.?|close to|some|circa) |[~≈] ?)$",
    re.IGNORECASE,
)
_SCALED = re.compile(r"\d ?(?:k|m|bn?|thousand|million|billion)\b", re.IGNORECASE)
_DESTINATION = re.compile(r"\b(?:to|from|via|using|onto|which|will|if|when|because|so)\b.*")


class Match(NamedTuple):
    """The source's figure, and what keeps it from supporting the draft's, if anything does."""

    fact: Fact
    is_misplaced: bool = False
    rival: Fact | None = None
    is_certain: bool = True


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


def _equal(claim: Figure, source: Figure, low: float, high: float) -> bool:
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


def _candidates(claim: Assertion, figure: Figure, sources: Sources) -> list[Fact]:
    keys: list[Hashable] = keys_of(figure)
    if figure.kind not in ("date", "time"):
        keys += sorted({value for value, _ in units.conversions(figure.value, figure.unit)})
        keys += [round(figure.value * 100, 6), round(figure.value / 100, 6)]
    low, high = bounds(claim, figure.value)
    found = sources.facts(keys, figure.near)
    if high - low > 0.02:
        found += sources.around(figure.value)
    return [fact for fact in found if _equal(figure, fact.figure, low, high)]


def _rival(claim: Assertion, figure: Figure, own: Fact, others: list[Fact]) -> Fact | None:
    """Another figure of the sources that the draft's words describe better than they do this."""
    source = own.figure
    aside = _DESTINATION.search(claim.after)
    told = figure.near - (words.content(aside[0]) - words.content(claim.before) if aside else set())

    def weight(shared: frozenset[str], other: Figure) -> int:
        return len(shared) + len(shared & figure.names & other.names)

    best, most = None, 0
    for fact in others:
        other = fact.figure
        if source.key or other.key:
            is_sibling = source.key == other.key or own.place.line.record == fact.place.line.record
            if not is_sibling:
                continue
        against = (told & other.near) - source.near - source.wide
        apart = source.near - other.near
        heard = figure.near if against & figure.names & other.names else figure.near | figure.wide
        margin = weight(against, other) - weight(heard & apart, source)
        if margin > most and (apart - figure.near or source.key != other.key):
            best, most = fact, margin
    return best


def _judge(claim: Assertion, figure: Figure, own: Fact, others: list[Fact]) -> Match:
    source = own.figure
    if own.place.origin == CUSTOMER or figure.kind != source.kind == "date":
        return Match(own)
    if rival := _rival(claim, figure, own, others):
        return Match(own, True, rival)
    known = source.near | source.wide
    mine, theirs = figure.near & words.SUBJECTS, source.near & words.SUBJECTS
    if mine and theirs and not (claim.about & theirs or mine & known):
        return Match(own, True)
    counts = figure.unit, source.unit
    if figure.kind == source.kind == "number" and all(counts) and figure.unit != source.unit:
        if figure.unit not in known and source.unit not in claim.about:
            if words.THINGS.issuperset(counts):
                return Match(own, True)
    return Match(own)


def match(claim: Assertion, figure: Figure, sources: Sources, strict: bool = False) -> Match | None:
    """The best source for a figure. With `strict`, the source must also share a word with it."""
    found = _candidates(claim, figure, sources)
    heard = claim.about | figure.wide
    if strict:
        found = [fact for fact in found if heard & (fact.place.line.about | fact.figure.wide)]
    if not found:
        return None
    found.sort(key=lambda fact: -len(figure.near & fact.figure.near))
    low, high = bounds(claim, figure.value)
    others = [
        fact
        for fact in sources.about(figure.near)
        if fact.place.origin != CUSTOMER
        and _competes(figure, fact.figure)
        and not _equal(figure, fact.figure, low, high)
    ]
    judged = []
    for fact in found[:12] + [fact for fact in found[12:] if fact.place.origin == CUSTOMER][:1]:
        judged.append(_judge(claim, figure, fact, others))
        if not judged[-1].is_misplaced:
            return judged[-1]
    return judged[0]


def _competes(claim: Figure, other: Figure) -> bool:
    if claim.kind == other.kind == "number":
        return claim.unit == other.unit or claim.unit in other.near
    if claim.kind == other.kind:
        return claim.kind != "measure" or units.convert(1, claim.unit, other.unit) is not None
    return bool(other.key) and other.kind == "number" and comparable(claim, other)
