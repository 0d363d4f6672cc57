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
_NEW_CLAUSE = re.compile(r", (?:so|but) (?!it\b)")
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
    if figure.kind == "number" and other.prior != figure.prior == source.prior != "":
        return 0  # The number is part of a name, or follows the very word that it does there.
    told -= frozenset() if figure.kind == "date" else words.EVENTS
    if source.key != other.key and source.key and other.key:
        mine, theirs = words.content(source.key), words.content(other.key)
        if own.place.line.record != rival.place.line.record:
            return int(bool(told) and told == theirs and not told & (source.near | source.wide))
        return 0 if (mine - theirs or mine) & figure.near or not mine else len(told & theirs - mine)
    if bool(source.key) != bool(other.key):
        return 0
    against = (told & other.near) - source.near - source.wide
    named = against & figure.names & other.names
    apart = source.near - other.near - (frozenset() if figure.kind == "date" else words.EVENTS)
    is_pointed = named or against & (words.SUBJECTS | words.EVENTS)
    is_apt = 2 * len(told & other.near) >= min(len(told), len(other.near))
    if not (is_pointed or (is_apt and apart - figure.near)):
        return 0
    if against <= words.SUBJECTS and figure.near & source.near & words.SUBJECTS:
        return 0  # A refund that "arrives" is no delivery.
    heard = apart & (figure.near if named else figure.near | figure.wide)
    return len(against) + len(named) - len(heard) - len(heard & figure.names & source.names)


def _told(claim: Assertion, figure: Figure) -> Words:
    """What the draft says a figure of, without its asides and comparisons."""
    aside = _ASIDE.search(claim.after)
    asides = words.content(aside[0] if aside else "") - words.content(claim.before)
    clause = words.content(f"{_NEW_CLAUSE.split(claim.before)[-1]} {claim.after}")
    earlier = words.content(claim.before) - clause
    return (
        figure.near - earlier - asides - words.content(" ".join(_CONTRAST.findall(claim.sentence)))
    )


def _is_beyond_doubt(claim: Assertion, figure: Figure, own: Fact) -> bool:
    """Whether a figure stands whatever is said of it, or its words cannot be shared out."""
    source, place = own
    if place.origin == CUSTOMER or figure.kind != source.kind == "date":
        return True
    if figure.kind == "number" and not figure.unit:
        is_serial = len(claim.text) > 4 and claim.text.isdigit()
        if is_serial or figure.prior == "net":
            return True
    return "respectively" in claim.sentence or "respectively" in place.line.text


def _is_another_subject(claim: Assertion, figure: Figure, source: Figure, told: Words) -> bool:
    known = source.near | source.wide
    theirs = source.near & words.SUBJECTS
    mine = _subjects(claim, figure) & words.SUBJECTS
    if mine and theirs and not (claim.about & theirs or mine & known):
        return True
    shared = (claim.about | figure.wide | told) & known
    return any(told & g and source.near & g and not shared & g for g in words.CONTRASTS)


def _is_threshold_as_price(claim: Assertion, own: Fact) -> bool:
    """Free delivery "over $50" does not cost $50."""
    is_threshold = own.place.line.text.endswith(("over ", "above "), 0, own.figure.start)
    is_price = claim.before.endswith(("costs ", "cost ", "fee is ", "charge is ", "shipping is "))
    return is_threshold and is_price and own.figure.kind == "money" and "free" not in claim.sentence


def _subjects(claim: Assertion, figure: Figure) -> Words:
    """Any sum may be refunded or saved, so those words do not say what it is for."""
    loose = _MOVES_MONEY if figure.kind == "money" else frozenset()
    return (figure.near & words.SUBJECTS) - loose | claim.fees


def _count(claim: Assertion, figure: Figure, own: Fact, others: list[Fact], strange: bool) -> Match:
    """Judges a count of one thing against the source's count of another."""
    source = own.figure
    counts = {figure.unit, source.unit}
    is_certain = words.THINGS.issuperset(counts)
    rival = next((other for other in others if other.figure.unit == figure.unit), None)
    if rival and is_certain:
        return Match(own, True, rival)
    if figure.unit in source.near | source.wide or source.unit in claim.about:
        return Match(own)
    is_telling = figure.value > _LARGEST_LOOSE or not words.THINGS.isdisjoint(counts)
    return Match(own, is_certain or (strange and is_telling), None, is_certain)


def _judge(
    claim: Assertion, figure: Figure, own: Fact, others: list[Fact], sources: Sources
) -> Match:
    if _is_beyond_doubt(claim, figure, own):
        return Match(own)
    source, told = own.figure, _told(claim, figure)
    rival = max(others, key=lambda other: _margin(figure, told, own, other), default=None)
    if rival and _margin(figure, told, own, rival) > 0:
        return Match(own, True, rival)
    if _is_another_subject(claim, figure, source, told) or _is_threshold_as_price(claim, own):
        return Match(own, True)
    known = source.near | source.wide | own.place.line.about
    is_strange = bool(source.near) and not source.key and not claim.topic & known
    counted = {figure.unit, source.unit} - {None, words.ANY_THING}
    if figure.kind == source.kind == "number" and len(counted) == 2:
        return _count(claim, figure, own, others, is_strange)
    if not is_strange:
        return Match(own)
    # No word is shared. That is either another thing or a free paraphrase.
    subjects = _subjects(claim, figure) & (claim.subjects | claim.fees)
    is_elsewhere = len(told) > 1 and all(sources.mentions[word] for word in told)
    is_certain = bool(claim.fees or (subjects and len(source.near) > 1))
    return Match(own, bool(subjects) or is_elsewhere, None, is_certain)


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
        + (sources.counting(figure.unit) if figure.unit else [])
        if fact.place.origin != CUSTOMER
        and _competes(figure, fact.figure)
        and not matching.equal(figure, fact.figure, low, high)
    ]
    judged = []
    for fact in found[:_MOST_JUDGED]:
        judged.append(_judge(claim, figure, fact, others, sources))
        if not judged[-1].is_misplaced:
            return judged[-1]
    return min(judged, key=lambda each: each.is_certain)
