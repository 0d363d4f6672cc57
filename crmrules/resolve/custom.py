"""Claims of the kinds that a ruleset declares by example phrases."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from crmrules.detect.acts.agent import Act
from crmrules.detect.acts.frames import stance_of
from crmrules.detect.acts.lexical import match
from crmrules.detect.acts.words import Sentence, sentences_of
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft
from crmrules.types.vocabulary import CustomKind

if TYPE_CHECKING:
    from crmrules.detect import Detector


def claims(draft: Draft, detector: "Detector", kinds: Sequence[CustomKind]) -> list[Claim]:
    """A draft's claims of the given kinds, in every stance."""
    asked = draft.customer.text if draft.customer else ""
    return [
        Claim(
            kind=kind.name,
            stance=act.stance,
            certain=act.certain,
            evidence=(passage.evidence(*act.span),),
        )
        for kind in kinds
        for passage in draft.passages
        for sentence in sentences_of(passage.text, asked)
        if (act := _read(kind, sentence))
    ]


def _read(kind: CustomKind, sentence: Sentence) -> Act | None:
    for phrase in kind.phrases:
        if (found := match(phrase, sentence)) and found.coverage == 1:
            stance = stance_of(sentence, found.first, found.last)
            if found.is_opposite and stance == "committed":
                stance = "negated"
            return Act(sentence.span(found.first, found.last), stance)
    return None
