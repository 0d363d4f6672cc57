"""Decides whether a source's figure is said of the same thing as the draft's."""

import re
from typing import NamedTuple

from crmrules.resolve.grounding import matching, units, words
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.sources import CUSTOMER, Fact, Sources
from crmrules.resolve.grounding.words import Words

# In "$50 will go back to your gift card", the sum is not the gift card's.
_ASIDE = re.compile(r"\b(?:to|from|via|using|onto|which|will|if|when|because|so|once|after)\b.*")
_CONTRAST = re.compile(
    r"\b(?:from|unlike|than|instead of|versus|vs|not) (?:the |your )?(\w+)", re.I
)
_MOVES_MONEY = frozenset(map(words.sense, ("refund", "discount", "cancel")))
_MOST_JUDGED = 12
_LARGEST_LOOSE = 12


class Match(NamedTuple):
    """A source's figure of the right value, and what keeps it from supporting the draft's."""

    fact: Fact
    is_misplaced: bool = False
    rival: Fact | None = None
    """The figure that the sources give instead."""
    is_certain: bool = True


def _competes(claim: Figure, other: Figure) -> bool:
    if claim.kind == other.kind == "number":
        return claim.unit == other.unit or claim.unit in other.near
    if claim.kind == other.kind:
        return claim.kind != "measure" or units.convert(1, claim.unit, other.unit) is not None
    is_open = other.kind == "number" and other.key and not words.is_label(other.key)
    return bool(is_open) and matching.comparable(claim, other)


def _margin(figure: Figure, told: Words, own: Fact, rival: Fact) -> int:
    """By how much the draft's words describe the rival better than the figure that it states."""
    source, other = own.figure, rival.figure
    if source.key != other.key and source.key and other.key:
        if own.place.line.record != rival.place.line.record:
            return 0
        mine, theirs = words.content(source.key), words.content(other.key)
        return 0 if (mine - theirs or mine) & figure.near or not mine else len(told & theirs - mine)
    if bool(source.key) != bool(other.key):
        return 0
    against = (told & other.near) - source.near - source.wide
    named = against & figure.names & other.names
    apart = source.near - other.near
    if not (apart - figure.near or named or against & words.SUBJECTS):
        return 0
    if against <= words.SUBJECTS and figure.near & source.near & words.SUBJECTS:
        return 0  # A refund that "arrives" is no delivery.
    heard = apart & (figure.near if named else figure.near | figure.wide)
    return len(against) + len(named) - len(heard) - len(heard & figure.names & source.names)


def _judge(claim: Assertion, figure: Figure, own: Fact, others: list[Fact]) -> Match:
    source, line = own.figure, own.place.line
    if own.place.origin == CUSTOMER or figure.kind != source.kind == "date":
        return Match(own)
    is_name = figure.kind == "number" and not figure.unit and figure.prior == source.prior != ""
    if is_name or "respectively" in claim.sentence or "respectively" in line.text:
        return Match(own)
    aside = _ASIDE.search(claim.after)
    asides = words.content(aside[0] if aside else "") - words.content(claim.before)
    told = figure.near - asides - words.content(" ".join(_CONTRAST.findall(claim.sentence)))
    rival = max(others, key=lambda other: _margin(figure, told, own, other), default=None)
    if rival and _margin(figure, told, own, rival) > 0:
        return Match(own, True, rival)
    known = source.near | source.wide
    mine, theirs = figure.near & words.SUBJECTS, source.near & words.SUBJECTS
    if figure.kind == "money":
        mine -= _MOVES_MONEY - (claim.subjects if "fee" in claim.sentence else set())
    if mine and theirs and not (claim.about & theirs or mine & known):
        return Match(own, True)
    is_strange = not claim.topic & (known | line.about) and bool(source.near) and not source.key
    counts = {figure.unit, source.unit}
    if figure.kind == source.kind == "number" and len(counts - {None, words.ANY_THING}) == 2:
        if figure.unit in known or source.unit in claim.about:
            return Match(own)
        is_certain = words.THINGS.issuperset(counts)
        is_telling = figure.value > _LARGEST_LOOSE or not words.THINGS.isdisjoint(counts)
        return Match(own, is_certain or (is_strange and is_telling), None, is_certain)
    return Match(own, is_strange and bool(mine & claim.subjects), None, False)


def match(claim: Assertion, figure: Figure, sources: Sources, strict: bool) -> Match | None:
    """The best source for a figure. With `strict`, the source must also share a word with it."""
    found = matching.candidates(claim, figure, sources)
    if strict:
        found = [f for f in found if claim.topic & (f.place.line.about | f.figure.wide)]
    if not found:
        return None
    found.sort(key=lambda f: (f.place.origin != CUSTOMER, -len(figure.near & f.figure.near)))
    low, high = matching.stated(claim, figure)
    others = [
        fact
        for fact in sources.about(figure.near)
        if fact.place.origin != CUSTOMER
        and _competes(figure, fact.figure)
        and not matching.equal(figure, fact.figure, low, high)
    ]
    judged = []
    for fact in found[:_MOST_JUDGED]:
        judged.append(_judge(claim, figure, fact, others))
        if not judged[-1].is_misplaced:
            return judged[-1]
    return min(judged, key=lambda each: each.is_certain)
