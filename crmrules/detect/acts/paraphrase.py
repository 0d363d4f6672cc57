"""Finds a claim in other words: similarity draws up a shortlist, and entailment decides."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from crmrules.detect.acts.agent import Act
from crmrules.detect.acts.frames import negators, stance_of
from crmrules.detect.acts.patterns import Range, has, matches, starts
from crmrules.detect.acts.words import Sentence

if TYPE_CHECKING:
    from crmrules.detect.model.meaning import Meaning

LIKELY = 0.5
_RELATED, _NEAR, _CLOSE = 0.25, 0.42, 0.7
"""Degrees of similarity."""
_PROBABLE, _SURE = 0.68, 0.8
"""Degrees of entailment."""
_SHORTLIST = 3


def _as_sentence(text: str) -> str:
    text = text.strip(" ,;:")
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")


def entailed(meaning: "Meaning", premise: str, hypothesis: str) -> float:
    return meaning.entails([(_as_sentence(premise), _as_sentence(hypothesis))])[0]


def _core(sentence: Sentence, first: int, last: int) -> int:
    """Where a statement begins once "but" and a frame such as "I can't promise" are taken off."""
    for frame in ("disowned", "attributed", "deferred", "idiom"):
        first = max([first, *(end for _, end in matches(frame, sentence, first, last))])
    while first < last and starts("link", sentence, first):
        first += 1
    return first


def _certainty(meaning: "Meaning", text: str, phrases: Sequence[str]) -> bool | None:
    """Whether the text surely says what the phrases say, or None where it does not seem to."""
    alike = meaning.similarity([_as_sentence(text)], list(map(_as_sentence, phrases)))[0]
    ranked = sorted(zip(map(float, alike), phrases, strict=True), reverse=True)[:_SHORTLIST]
    if ranked[0][0] < _RELATED:
        return None
    scored = [(near, entailed(meaning, text, phrase), phrase) for near, phrase in ranked]
    # Entailment alone is too generous. It needs support: likeness, a second phrase, both ways.
    if sum(follows >= _SURE for _, follows, _ in scored) > 1:
        return True
    for near, follows, phrase in scored:
        if follows >= _PROBABLE and near >= _NEAR:
            is_mutual = entailed(meaning, phrase, text) >= (0.3 if follows >= _SURE else 0.95)
            if is_mutual or (follows >= _SURE and near >= _CLOSE):
                return True
    is_possible = any(
        follows >= (_PROBABLE if near >= _NEAR else _SURE) and near >= _RELATED
        for near, follows, _ in scored
    )
    return False if is_possible else None


def paraphrase(
    phrases: Sequence[str], sentence: Sentence, part: Range, meaning: "Meaning"
) -> Act | None:
    first, last = _core(sentence, *part), part[1]
    if last - first < 2:
        return None
    span, stance = sentence.span(first, last), stance_of(sentence, first, last)
    if (certain := _certainty(meaning, sentence.quote(first, last), phrases)) is not None:
        return Act(span, stance, certain)
    # "I can't upgrade you at no cost" refuses what it would claim without its negation.
    for start, end in negators(sentence, first, last)[:1]:
        rest = (*sentence.words[first:start], *sentence.words[end:last])
        if _certainty(meaning, " ".join(word.text for word in rest), phrases):
            return Act(span, "refused" if has("refused", sentence, first, last) else "negated")
    return None
