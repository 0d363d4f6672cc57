"""Looks for one assertion in one set of sources."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crmrules.resolve.grounding import arithmetic, days, matching, quotes, words
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.identifiers import Identifier
from crmrules.resolve.grounding.sources import Place, Sources
from crmrules.types.vocabulary import Terms

_POINTS_BACK = re.compile(r"\b(?:the|these|those|all|your|both|following|other|first|last) $", re.I)
_LARGEST_COUNT = 12


class Outcome(NamedTuple):
    is_supported: bool
    place: Place | None = None
    """The passage that supports it, or else the one that comes nearest."""
    is_misplaced: bool = False
    """Whether the sources have the figure, but of something else."""


def _phone(key: str, sources: Sources) -> Place | None:
    """A number may gain or lose its country code or its trunk zero."""
    tails = [key[at:] for at in range(4) if len(key) - at > 6]
    for tail in tails:
        for known in (sources.spellings, sources.abbreviations):
            if place := known.get(tail) or known.get(f"0{tail}") or known.get(f"1{tail}"):
                return place
    return None


def _identifier(code: Identifier, sources: Sources, is_argument: bool) -> Place | None:
    if place := sources.spellings.get(code.key):
        return place
    if code.form == "phone number" or (code.key.isdigit() and len(code.key) > 9):
        if place := _phone(code.key, sources) if code.form == "phone number" else None:
            return place
    if code.form != "identifier":
        return None
    return sources.abbreviations.get(code.key)


def _is_counted(claim: Assertion, figure: Figure, sources: Sources) -> bool:
    """Whether a number may come from counting things that the sources or the draft list."""
    if figure.kind != "number" or figure.value % 1:
        return False
    stated = sources.counting(figure.unit) if figure.unit else []
    if any(
        not fact.figure.key and figure.near & fact.figure.near - {figure.unit} for fact in stated
    ):
        return False
    if figure.value in sources.sizes:
        return True
    if figure.value > _LARGEST_COUNT:
        return False
    if figure.value in (0, claim.items) or _POINTS_BACK.search(claim.before[-12:]):
        return True
    listed = re.split(r",? (?:and|or) |, ", claim.after.partition(":")[2])
    is_mentioned = not stated and sources.mentions[figure.unit or ""] >= figure.value
    return len(listed) == figure.value or is_mentioned


def _figure(
    claim: Assertion, figure: Figure, sources: Sources, shown: Sequence[Figure] | None, terms: Terms
) -> Outcome:
    match = matching.match(claim, figure, sources, strict=shown is None)
    if match and not match.is_misplaced:
        return Outcome(True, match.fact.place)
    if figure.kind == "number" and not figure.unit and claim.text.isdigit() and not match:
        if place := sources.spellings.get(claim.text) or sources.abbreviations.get(claim.text):
            return Outcome(True, place)
    if shown is not None:
        is_worked = figure.kind not in ("date", "time") and arithmetic.derives(
            claim, figure, shown, sources
        )
        if is_worked or _is_counted(claim, figure, sources):
            return Outcome(True)
        if not match and days.derives(claim, figure, shown, sources, terms):
            return Outcome(True)
    if match:
        return Outcome(False, (match.rival or match.fact).place, True)
    return Outcome(False, sources.nearest(figure.near or claim.about, figure.kind))


def look_up(
    claim: Assertion, sources: Sources, shown: Sequence[Figure] | None, terms: Terms
) -> Outcome:
    """`shown` holds the agent's latest supported figures. Without it, nothing is worked out."""
    if claim.figure:
        return _figure(claim, claim.figure, sources, shown, terms)
    if code := claim.identifier:
        if place := _identifier(code, sources, False):
            return Outcome(True, place)
        return Outcome(False, sources.nearest_code(code.key) or sources.nearest(claim.about))
    if place := quotes.locate(claim.text, sources):
        return Outcome(True, place)
    return Outcome(False, sources.nearest(claim.about | words.content(claim.text)))
