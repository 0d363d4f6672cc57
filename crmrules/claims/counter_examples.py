"""Decides whether a ruleset's `unlike` sentences set a span aside."""

from collections.abc import Sequence
from dataclasses import replace

from crmrules.claims import resemblance
from crmrules.claims.resemblance import as_sentence, clause_of, nearest, with_value
from crmrules.claims.tagged import Tagged
from crmrules.claims.turn import Turn
from crmrules.types.vocabulary import CustomKind


def _statement(item: Tagged) -> Tagged:
    """The sentence around the only value of its type, and otherwise the clause."""
    own = {each.kind for each in item.annotation.mentions.touching(item.start, item.end)}
    is_alone = sum(each.kind in own for each in item.nearby()) == 1
    start, end = item.sentence
    return replace(item, start=start, end=end) if is_alone else clause_of(item)


def _likeness(turn: Turn, item: Tagged, sentences: Sequence[str]) -> tuple[float, int, str]:
    """Of the nearest sentence, which counts for more if it entails the span's statement."""
    whole, thresholds = _statement(item), resemblance.THRESHOLDS
    likeness, sentence = nearest(turn, whole, sentences)
    meaning = turn.setting.detector.meaning
    if likeness == 1:
        likeness += thresholds.follows
    elif meaning and likeness >= thresholds.unlike - thresholds.follows:
        value = next(iter(item.annotation.mentions.touching(item.start, item.end)), None)
        premise = as_sentence(with_value(sentence, item, value))
        words = as_sentence(item.annotation.text[whole.start : whole.end])
        likeness += thresholds.follows * meaning.inference(premise, words)[1]
    return likeness, len(sentence), sentence


def counter_example(
    turn: Turn, item: Tagged, kind: CustomKind, usual: Sequence[str] = ()
) -> str | None:
    """The one that applies: it is nearer than every example, and than every `usual` claim."""
    found = _likeness(turn, item, kind.unlike)
    if found[0] < resemblance.THRESHOLDS.unlike or found <= _likeness(turn, item, kind.phrases):
        return None
    return found[2] if found[0] > nearest(turn, _statement(item), usual)[0] else None
