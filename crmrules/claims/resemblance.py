"""How much a turn's words resemble a ruleset's example sentences, and how much is enough.

`python -m benchmarks.custom_claims --sweep` tries other thresholds on the development data.
"""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from crmrules import values
from crmrules.claims.tagged import Tagged
from crmrules.claims.turn import Turn
from crmrules.claims.wording import wording_of
from crmrules.detect.acts.lexical import overlaps
from crmrules.resources import bundled
from crmrules.types.mention import Mention
from crmrules.types.wording import Wording


class Thresholds(NamedTuple):
    """Degrees of similarity, which is a cosine."""

    sure: float = 0.47
    """From here up words make a custom claim."""
    valued: float = 0.03
    """Added to `sure` for a kind with values, since any figure of the right type comes close."""
    band: float = 0.07
    """Within so much below `sure`, they are for review."""
    untagged: float = 0.09
    """Taken from words in which the tagger sees no promise or assertion."""
    entailed: float = 0.14
    """Added for words that surely entail an example, and taken from those that surely do not."""
    entailed_with_value: float = 0.09
    """The same for a kind with values, of which inference is a poorer judge."""
    sibling: float = 0.06
    """Words that are so much nearer to another declared kind belong to that kind alone."""
    unrelated: float = 0.3
    sibling_weight: float = 0.25
    """Words lose this share of their similarity, beyond `unrelated`, to another declared kind."""
    outscored: float = 0.5
    """Words lose this share of what their score is below that of the turn's best value."""
    taught: float = 0.68
    """`sure` for the examples of a built-in kind, whose usual wordings the tagger knows."""
    unlike: float = 0.7
    """From here up a counter-example applies, if it is nearer than every example."""
    follows: float = 0.2
    """Added for words that a counter-example surely entails."""


THRESHOLDS = Thresholds()
MOST_WORDS = 0.75
"""Under `cues`, the share of an example's content words that makes a sentence like it."""
RESTATED = math.inf
"""The score of an example's own words."""


class Candidate(NamedTuple):
    item: Tagged
    score: float
    value: Mention | None = None
    """The value that the span is, for one that is nothing but a value."""


@cache
def usual(kind: str) -> list[str]:
    """Plain claims of a built-in kind."""
    text = bundled("data", "usual-claims.toml").read_text(encoding="utf-8")
    return list(tomllib.loads(text)[kind])


def has_model(turn: Turn) -> bool:
    return turn.setting.detector.name == "model"


def _wording(turn: Turn, item: Tagged) -> Wording:
    """A value may take its kind from the question. Other words must make the claim themselves."""
    is_answer = item.in_draft and item.annotation.mentions.touching(item.start, item.end)
    asked = turn.exchange.customer[-1].text if turn.exchange.customer and is_answer else ""
    return wording_of(item.annotation, (item.start, item.end), asked)


def as_sentence(text: str) -> str:
    """Both models were trained on whole sentences."""
    text = text.strip(" ,;:")
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")


def similarity(turn: Turn, items: Sequence[Tagged], examples: Sequence[str]) -> list[float]:
    """Of each span to the kind that the examples show. It is 0 where there is no model."""
    if not (items and examples and has_model(turn)):
        return [0.0] * len(items)
    from crmrules.detect.model.kinds import span_embedder

    wordings = [_wording(turn, item) for item in items]
    return list(map(float, span_embedder().similarity(wordings, [*map(as_sentence, examples)])))


def nearest(turn: Turn, item: Tagged, sentences: Sequence[str]) -> tuple[float, str]:
    """The sentence that is most like the words around a span, and their similarity."""
    scored = [(0.0, "")]
    for sentence in sentences:
        own = similarity(turn, [item], [sentence])[0]
        for overlap in overlaps(sentence, item.annotation, MOST_WORDS, item.sentence):
            if overlap.span[0] < item.end and item.start < overlap.span[1]:
                own = overlap.coverage if overlap.is_verbatim or not has_model(turn) else own
        scored.append((own, sentence))
    # Of two sentences that are both there word for word, the longer says more.
    return max(scored, key=lambda each: (each[0], len(each[1])))


def with_value(example: str, item: Tagged, value: Mention | None) -> str:
    """The example with the span's value in place of its own."""
    for shown in values.find(example) if value else ():
        if value and (shown.kind == value.kind or (shown.days and value.days)):
            said = item.annotation.text[value.start : value.end]
            return f"{example[: shown.start]}{said}{example[shown.end :]}"
    return example


def clause_of(item: Tagged) -> Tagged:
    """The span, widened to whole clauses."""
    start = min(item.annotation.clause_at(item.start)[0], item.start)
    end = max(item.annotation.clause_at(item.end - 1)[1], item.end)
    return replace(item, start=max(start, item.sentence[0]), end=min(end, item.sentence[1]))
