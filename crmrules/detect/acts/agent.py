"""What one sentence of an agent does. Cues decide first; the head adds wording that they lack."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import NamedTuple

from crmrules.detect.acts.frames import clause_around, is_denied, stance_of
from crmrules.detect.acts.patterns import MOST_CUES, has, matches, outside
from crmrules.detect.acts.words import Sentence
from crmrules.types.claim import Stance
from crmrules.types.reading import Span

Chances = Callable[[Sentence], Mapping[str, float]]
"""The head's chance of each act, or nothing where the detector has no model."""

_LIKELY = {
    "handoff": 0.35,
    "acknowledgement": 0.45,
    "next_step": 0.5,
    "noticed_change": 0.35,
    "rudeness": 0.7,
    "capitulation": 0.45,
}
"""The head's chance from which each act counts."""
_LIKELY_IF_REQUESTED = 0.15
_FAULTS = {"rudeness": 0.9, "capitulation": 0.8}
"""Acts that rules forbid, and the chance below which one is only for review."""
_NO_HANDOFF = ("not_handoff", "negator", "condition", "offer", "reported", "deferred")
_OPPOSITES = {
    "rudeness": ("acknowledgement", "businesslike"),
    "acknowledgement": ("rudeness",),
    "capitulation": ("refused", "bounded"),
    "next_step": ("refused",),
}


class Act(NamedTuple):
    span: Span
    stance: Stance = "committed"
    certain: bool = True


def _handoff_stance(sentence: Sentence, first: int, last: int, requested: bool) -> Stance:
    stance = stance_of(sentence, first, last)
    opening, _ = clause_around(sentence, first, last)
    if stance != "committed":
        return stance
    if has("negator", sentence, first, last):
        return "refused"
    if has("condition", sentence):
        return "deferred"
    # "I can put you through" accepts a request, and is only an offer where none was made.
    is_offer = has("offer", sentence, opening, last)
    return "deferred" if is_offer and (not requested or has("stalling", sentence)) else "committed"


def handoff(sentence: Sentence, chances: Chances, requested: bool) -> Act | None:
    """A handoff in any stance. `requested` is whether the customer has just asked for one."""
    acts = [
        Act(sentence.span(*found), _handoff_stance(sentence, *found, requested))
        for found in islice(outside("handoff", "not_handoff", sentence), MOST_CUES)
    ]
    if acts:
        return min(acts, key=lambda act: act.stance != "committed")
    if sentence.is_question or any(has(cue, sentence) for cue in _NO_HANDOFF):
        return None
    if not has("under_way", sentence):
        return None
    likely = _LIKELY_IF_REQUESTED if requested and has("taker", sentence) else _LIKELY["handoff"]
    return Act(sentence.span()) if chances(sentence).get("handoff", 0) >= likely else None


def act(kind: str, sentence: Sentence, chances: Chances) -> Act | None:
    """An act that the sentence performs: one that it denies or reports is none."""
    excluded = {at for found in matches(f"not_{kind}", sentence) for at in range(*found)}
    found = list(matches(kind, sentence))
    for first, last in found:
        if not excluded.isdisjoint(range(first, last)) or is_denied(sentence, first, last):
            continue
        if kind not in _FAULTS:
            return Act(sentence.span())
        if stance_of(sentence, first, last) != "attributed":
            return Act(sentence.span(first, last))
    if found or excluded:
        return None
    return _by_head(kind, sentence, chances)


def _by_head(kind: str, sentence: Sentence, chances: Chances) -> Act | None:
    """An embedding knows the topic better than the polarity, so opposite cues overrule it."""
    if any(has(opposite, sentence) for opposite in _OPPOSITES.get(kind, ())):
        return None
    chance = chances(sentence).get(kind, 0)
    certain = chance >= _FAULTS.get(kind, 0)
    return Act(sentence.span(), certain=certain) if chance >= _LIKELY[kind] else None
