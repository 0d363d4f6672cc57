"""Checks the spans that are similar to a claim's examples by natural language inference."""

import math
from collections.abc import Sequence
from dataclasses import replace

from crmrules.claims import resemblance
from crmrules.claims.resemblance import (
    RESTATED,
    Candidate,
    as_sentence,
    clause_of,
    has_model,
    similarity,
    with_value,
)
from crmrules.claims.tagged import Tagged
from crmrules.claims.turn import Turn
from crmrules.detect.acts.lexical import overlaps
from crmrules.text import tokenize
from crmrules.types.claim import Stance
from crmrules.types.mention import Mention
from crmrules.types.vocabulary import CustomKind

INFERRED = 0.9
"""From this probability up, entailment or contradiction overrules the tagger's stance."""
_UNSUPPORTED = 0.1
"""Below this probability of entailment, a claim with no values is at most for review."""
_MOST_INFERENCES = 3


def _inference(
    turn: Turn, item: Tagged, value: Mention | None, examples: Sequence[str]
) -> tuple[float, float]:
    """How likely a span's clause is to contradict all its nearest examples, and to entail one."""
    meaning = turn.setting.detector.meaning
    assert meaning
    whole = clause_of(item)
    clause = as_sentence(item.annotation.text[whole.start : whole.end])
    ranked = sorted(examples, key=lambda each: -similarity(turn, [item], [each])[0])
    shown = (as_sentence(with_value(each, item, value)) for each in ranked[:_MOST_INFERENCES])
    contradicts, entails = zip(*(meaning.inference(clause, each) for each in shown), strict=True)
    # "That's cancelled" entails little by itself, which is no evidence against it.
    opening = [token.text.lower().partition("'")[0] for token in tokenize(clause)[:3]]
    return min(contradicts), max(*entails, 0.25 * ("that" in opening or "it" in opening))


def _with_stance(item: Tagged, stance: Stance) -> Tagged:
    return replace(item, tag=item.tag._replace(stance=stance), is_committed=stance == "committed")


def swing(kind: CustomKind) -> float:
    thresholds = resemblance.THRESHOLDS
    return thresholds.entailed_with_value if kind.fields else thresholds.entailed


def _names_another_subject(turn: Turn, item: Tagged, kind: CustomKind) -> bool:
    """ "The price will never go down" need not be what "it will never go down" meant."""
    vague = [each for each in kind.phrases if each.lower().startswith(("it ", "it'"))]
    others = [each for each in kind.phrases if each not in vague]
    words = {token.text.partition("'")[0] for token in tokenize(item.between(*item.sentence))}
    echoes = (
        found for each in vague for found in overlaps(each, item.annotation, 1, item.sentence)
    )
    if not others or "it" in words or not any(echoes):
        return False
    return _inference(turn, item, None, others)[1] < INFERRED


def reranked(turn: Turn, found: Candidate, kind: CustomKind) -> Candidate:
    """Similarity is blind to polarity, and the tagger to the kind, so inference settles that.

    "We never share your data" may be the claim itself, and "The fee still applies" a denial.
    """
    item, score, value = found
    is_statement = item.in_draft and item.tag.stance in ("committed", "negated")
    if score == RESTATED or not (is_statement and has_model(turn)):
        return found
    contradicts, entails = _inference(turn, item, value, kind.phrases)
    if entails >= INFERRED:
        item = _with_stance(item, "committed")
    elif contradicts >= INFERRED and not kind.fields:
        item = _with_stance(item, "negated")
    is_unsupported = item.is_committed and entails < _UNSUPPORTED and not kind.fields
    if is_unsupported or _names_another_subject(turn, item, kind):
        item = item.with_certainty(False)
    support = 2 * math.sqrt(entails) - 1  # Paraphrases often get a probability of only 0.2 to 0.5.
    return Candidate(item, score + swing(kind) * support * item.is_committed, value)
