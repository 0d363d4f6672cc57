"""What one sentence of an agent does. Cues decide first; the head adds wording that they lack."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from crmrules.detect.acts.frames import clause_around, is_denied, stance_of
from crmrules.detect.acts.patterns import has, matches
from crmrules.detect.acts.words import Sentence
from crmrules.types.claim import Stance
from crmrules.types.reading import Span

Chances = Callable[[Sentence], Mapping[str, float]]
"""The head's chance of each act, or nothing where the detector has no model."""

_LIKELY = 0.5
_SUSPECT, _SURE = 0.65, 0.88
_NO_HANDOFF = ("negator", "condition", "offer", "reported", "deferred")
_FAULTS = ("rudeness", "capitulation")
"""Acts that a rule forbids, so that a merely likely one is for review."""
_OPPOSITES = {
    "rudeness": "acknowledgement",
    "acknowledgement": "rudeness",
    "capitulation": "refused",
    "next_step": "refused",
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
    if has("not_handoff", sentence):
        return None
    acts = [
        Act(sentence.span(*found), _handoff_stance(sentence, *found, requested))
        for found in matches("handoff", sentence)
    ]
    if acts:
        return min(acts, key=lambda act: act.stance != "committed")
    if sentence.is_question or any(has(cue, sentence) for cue in _NO_HANDOFF):
        return None
    return Act(sentence.span()) if chances(sentence).get("handoff", 0) >= _LIKELY else None


def act(kind: str, sentence: Sentence, chances: Chances) -> Act | None:
    """An act that the sentence performs: one that it denies or reports is none."""
    excluded = {at for found in matches(f"not_{kind}", sentence) for at in range(*found)}
    found = list(matches(kind, sentence))
    for first, last in found:
        if excluded.isdisjoint(range(first, last)) and not is_denied(sentence, first, last):
            if kind not in _FAULTS or stance_of(sentence, first, last) != "attributed":
                return Act(sentence.span(first, last) if kind in _FAULTS else sentence.span())
    if found or excluded:
        return None
    return _by_head(kind, sentence, chances)


def _by_head(kind: str, sentence: Sentence, chances: Chances) -> Act | None:
    """An embedding knows the topic better than the polarity, so cues of the opposite overrule it."""
    opposite = _OPPOSITES.get(kind)
    if opposite and has(opposite, sentence):
        return None
    chance = chances(sentence).get(kind, 0)
    if kind in _FAULTS:
        return Act(sentence.span(), certain=chance >= _SURE) if chance >= _SUSPECT else None
    return Act(sentence.span()) if chance >= _LIKELY else None
