"""Looks for one assertion in one set of sources."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crmrules.resolve.grounding import arithmetic, attachment, days, identifiers, quotes, words
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.identifiers import Identifier
from crmrules.resolve.grounding.sources import CUSTOMER, Place, Sources
from crmrules.types.vocabulary import Terms

_POINTS_BACK = re.compile(r"\b(?:the|these|those|all|your|both|following|other|first|last) $", re.I)
_ENDS = re.compile(r"(?:\bend(?:s|ing)|\blast|[*•…]|\.\.|xx)[^.]{0,24}$", re.IGNORECASE)
_HOUR = re.compile(r"\b(?:at|by|from|to|until|till|before|after|and) $|[-–]$")
_MASKED = re.compile(r"x{2,}(\d{4})")
_PREFIXED = re.compile(r"[a-z]{1,3}(\d{5,})")
_LARGEST_COUNT = 12


class Outcome(NamedTuple):
    is_supported: bool
    place: Place | None = None
    """The passage that supports it, or else the one that comes nearest."""
    is_misplaced: bool = False
    """Whether the sources have the figure, but of something else."""
    is_certain: bool = True


def _phone(key: str, sources: Sources) -> Place | None:
    """A number may gain or lose its country code or its trunk zero."""
    tails = [key[at:] for at in range(4) if len(key) - at > 8 or not at]
    spelled = [lead + tail for tail in tails for lead in ("", "0", "1")]
    found = (
        known.get(each) for each in spelled for known in (sources.spellings, sources.abbreviations)
    )
    return next(filter(None, found), None)


def _code(claim: Assertion, key: str, sources: Sources) -> Place | None:
    if place := sources.spellings.get(key) or sources.abbreviations.get(key):
        return place
    masked = _MASKED.fullmatch(key)
    if masked or _ENDS.search(claim.before[-40:]):
        tail = masked[1] if masked else key
        return sources.abbreviations.get(identifiers.TAIL + tail) or sources.spellings.get(tail)
    if serial := _PREFIXED.fullmatch(key):
        # Customers leave the prefix out.
        place = sources.spellings.get(serial[1])
        return place if place and place.origin == CUSTOMER else None
    return None


def _identifier(claim: Assertion, code: Identifier, sources: Sources) -> Place | None:
    if place := sources.spellings.get(code.key):
        return place
    if code.form == "phone number":
        return _phone(code.key, sources)
    if code.form == "link" and (parts := re.fullmatch(r"(.*[/=])([^/=]+)", code.key)):
        # A source may give a pattern, such as example.com/orders/{id}.
        is_filled = identifiers.code_key(parts[2]) in sources.spellings
        return sources.spellings.get(parts[1] + "{") if is_filled else None
    if code.form == "address":
        # A record may keep the house number apart from the street.
        number, _, street = claim.text.partition(" ")
        place = sources.spellings.get(identifiers.address_key(street))
        return place if place and f": {number}," in f"{place.line.record}," else None
    if code.form != "identifier":
        return None
    if place := _code(claim, code.key, sources):
        return place
    # "HAT136/HAT039" and "X200-compatible" only join what the sources hold.
    pieces = [
        p for p in re.split(r"/|-(?=[a-z]{4,}$)", claim.text) if not p.islower() or not p.isalpha()
    ]
    places = [sources.spellings.get(identifiers.code_key(piece)) for piece in pieces]
    is_joined = all(places) and not any(piece.isalpha() or piece.isdigit() for piece in pieces)
    return places[0] if places and is_joined else None


def _is_counted(claim: Assertion, figure: Figure, sources: Sources) -> bool:
    """Whether a number may come from counting things that the sources or the draft list."""
    if figure.kind != "number" or figure.value % 1:
        return False
    if lengths := sources.latest_sizes(frozenset([figure.unit or ""])):
        is_some = figure.value < lengths[0] and _POINTS_BACK.search(claim.before[-12:])
        return bool(is_some) or figure.value in sources.sizes or figure.value == claim.items
    stated = sources.counting(figure.unit) if figure.unit else []
    if any(fact.figure.key or len(figure.near & fact.figure.near) > 1 for fact in stated):
        return False
    if figure.value in sources.sizes:
        return True
    if figure.value > _LARGEST_COUNT:
        return False
    if figure.value in (0, claim.items) or _POINTS_BACK.search(claim.before[-12:]):
        return True
    listed = re.split(r",? (?:and|or) |, ", claim.after.partition(":")[2])
    is_mentioned = not stated and sources.mentions[figure.unit or ""] >= figure.value
    return len(listed) == figure.value or is_mentioned or _is_enumerated(claim, figure, sources)


def _is_enumerated(claim: Assertion, figure: Figure, sources: Sources) -> bool:
    """Whether the passage nearest to a count lists that many things."""
    place = sources.nearest(claim.topic)
    text = place.line.text[:400] if place else ""
    return figure.value > 1 and len(re.split(r",? (?:and|or) |, ", text)) == figure.value


def _as_another(claim: Assertion, figure: Figure, sources: Sources) -> Place | None:
    """A bare number may be an hour or part of an identifier: "by 11", "SOC 2", "it is 48213"."""
    if figure.kind != "number" or not claim.text.isdigit():
        return None
    if _HOUR.search(claim.before[-8:]) and not figure.unit and figure.value <= 12:
        for fact in sources.facts([("time", figure.value % 12 * 60)], figure.near):
            return fact.place
    joined = sources.spellings.get(figure.prior + claim.text) if figure.prior else None
    return joined or (None if figure.unit else _code(claim, claim.text, sources))


def _is_worked(
    claim: Assertion,
    figure: Figure,
    sources: Sources,
    shown: Sequence[Figure],
    match: attachment.Match | None,
) -> bool:
    if figure.kind in ("date", "time"):
        return False
    if any(
        each.is_worked and (each.kind, each.value) == (figure.kind, figure.value) for each in shown
    ):
        return True
    if match:
        record = match.fact.place.line.record
        is_other_field = record and match.rival and match.rival.place.line.record == record
        if is_other_field or not arithmetic.is_said(claim, figure):
            return False
    return arithmetic.derives(claim, figure, shown, sources)


def _figure(
    claim: Assertion, figure: Figure, sources: Sources, shown: Sequence[Figure] | None, terms: Terms
) -> Outcome:
    match = attachment.match(claim, figure, sources, strict=shown is None)
    if match and not match.is_misplaced:
        return Outcome(True, match.fact.place)
    if shown is not None:
        if not match and (place := _as_another(claim, figure, sources)):
            return Outcome(True, place)
        if _is_counted(claim, figure, sources) or days.derives(
            claim, figure, shown, sources, terms
        ):
            return Outcome(True)
        if _is_worked(claim, figure, sources, shown, match):
            figure.is_worked = True
            return Outcome(True)
    if match:
        return Outcome(False, (match.rival or match.fact).place, True, match.is_certain)
    return Outcome(False, sources.nearest(figure.near or claim.topic, figure.kind))


def look_up(
    claim: Assertion, sources: Sources, shown: Sequence[Figure] | None, terms: Terms
) -> Outcome:
    """`shown` holds the agent's latest supported figures. Without it, nothing is worked out."""
    if claim.figure:
        return _figure(claim, claim.figure, sources, shown, terms)
    if code := claim.identifier:
        if place := _identifier(claim, code, sources):
            return Outcome(True, place)
        return Outcome(False, sources.nearest_code(code.key) or sources.nearest(claim.about))
    if place := quotes.locate(claim.text, sources):
        return Outcome(True, place)
    return Outcome(False, sources.nearest(words.content(claim.text)))
