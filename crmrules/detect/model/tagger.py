"""Decides, from the encoder's probabilities, which spans are claims and how sure each is."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np

from crmrules.detect.cues import rival_tag
from crmrules.detect.labels import Exchange, Labels
from crmrules.detect.model import tokens
from crmrules.detect.model.catalogue import FeatureMatcher
from crmrules.detect.model.readout import Readout, Scored
from crmrules.detect.model.runtime import fingerprint
from crmrules.detect.model.windows import Reader
from crmrules.resources import bundled
from crmrules.text import Annotation, annotate
from crmrules.types.claim import Stance
from crmrules.types.reading import Act, Role, Tag
from crmrules.types.vocabulary import Vocabulary

Decide = Callable[[Scored], Tag | None]

ADAPTER = bundled("data", "model", "tagger.safetensors")

# Thresholds on the encoder's probabilities, set on the development sets and held-out companies.
SURE = 0.55
"""From this probability up a span is a commitment; within `MARGIN` below it, one for review."""
MARGIN = 0.2
ADOPTED = 0.55
"""`SURE` for earlier words that the draft adopts without repeating them."""
LONG = 0.15
"""Added to both in a whole email."""
VAGUE = 0.2
"""Taken from the probability of a quantity with no value, which is more often a stray."""
SUPPORTING = 0.3
"""Enough for a role that is no claim by itself."""
ACT = 0.5
"""From this probability up a sentence performs an act."""
SUSPECTED = 0.35
"""From this probability up, an act that rules forbid is for review."""

_SUPPORTING_ROLES = ("base", "agree", "count", "length")
_PHRASES: tuple[Role, ...] = ("knock", "recommend", "free", "agree", "term")
_FAULTS = ("rudeness", "capitulation")
_HANDOFFS: dict[str, Stance] = {
    "handoff": "committed", "handoff_offered": "deferred", "handoff_refused": "refused",
}  # fmt: skip


def _decided(span: Scored, sure: float) -> Tag | None:
    if span.role in _SUPPORTING_ROLES:
        return span.tag("committed") if span.likely >= SUPPORTING else None
    doubt = VAGUE * span.is_vague
    if span.committed - doubt >= sure - MARGIN:
        return span.tag("committed", certain=span.committed - doubt >= sure)
    is_otherwise = span.likely - doubt >= 0.5 and span.committed < span.likely / 2
    return span.tag(span.otherwise) if is_otherwise else None


def _requested(span: Scored, sure: float) -> Tag | None:
    """A request that is not adopted now is kept, since a later turn may adopt it."""
    is_request = span.likely - VAGUE * span.is_vague >= SURE - MARGIN
    return _decided(span, sure) or (span.tag("attributed") if is_request else None)


def _acts(readout: Readout) -> Iterator[Act]:
    for (start, end), probabilities in readout.acts():
        handoff = max(_HANDOFFS, key=probabilities.__getitem__)
        if sum(map(probabilities.__getitem__, _HANDOFFS)) >= ACT:
            stance = _HANDOFFS[handoff]
            is_question = stance == "deferred" and readout.annotation.text[end - 1] == "?"
            yield Act(start, end, "handoff", "questioned" if is_question else stance)
        for name, probability in probabilities.items():
            if name not in _HANDOFFS and probability >= (SUSPECTED if name in _FAULTS else ACT):
                yield Act(start, end, name, certain=probability >= ACT)


def _bare_rivals(tags: tuple[Tag, ...], draft: Annotation) -> Iterator[Tag]:
    """Competitors that are only named. No case labels their stance, so the cues do."""
    judged = [tag for tag in tags if tag.role in ("knock", "recommend") and tag.certain]
    for name in draft.names:
        if name.catalogue == "competitor" and not any(
            t.start <= name.start < t.end for t in judged
        ):
            yield rival_tag(draft, name)


class ModelTagger:
    def __init__(self) -> None:
        self._reader, self.matcher = Reader(ADAPTER), FeatureMatcher()

    @cached_property
    def version(self) -> str:
        """Changes with the weights, and with the code that holds the thresholds and lists."""
        code = sorted(Path(__file__).parent.glob("*.py"))
        return f"model-2.{fingerprint(*sorted(ADAPTER.parent.glob('*')))}.{fingerprint(*code)}"

    def _readouts(self, exchange: Exchange) -> tuple[Readout, list[Readout]]:
        """The draft's, and those of the earlier sentences and then the customer's messages."""
        tokenizer, (draft, customer, excerpts) = self._reader.tokenizer, exchange
        if not any(each.sentences for each in customer):
            customer = (*customer, annotate(tokens.OPENER, Vocabulary()))
        earlier = [tokens.tokenize_excerpt(tokenizer, each) for each in excerpts]
        theirs = [tokens.tokenize(tokenizer, each) for each in customer]
        ours = tokens.tokenize(tokenizer, draft)
        joined = ([token for each in side for token in each] for side in (earlier, theirs))
        before, logits = self._reader.read(next(joined), next(joined), ours)
        texts = [*(each.annotation for each in excerpts), *customer]
        pieces = np.split(before, list(accumulate(map(len, earlier + theirs)))[:-1])
        return Readout(draft, ours, logits), list(map(Readout, texts, earlier + theirs, pieces))

    def _tags(self, readout: Readout, vocabulary: Vocabulary, decide: Decide) -> tuple[Tag, ...]:
        spans = [*readout.quantities(), *readout.capabilities()]
        spans += [span for role in _PHRASES for span in readout.phrases(role)]
        tags = (
            self.matcher.named(tag, readout.annotation, vocabulary)
            if tag.role == "can" and tag.name is None
            else tag
            for tag in filter(None, map(decide, spans))
        )
        return tuple(sorted(tags, key=lambda tag: tag.start))

    def label(self, exchange: Exchange, vocabulary: Vocabulary, thorough: bool) -> Labels:
        ours, before = self._readouts(exchange)
        caution = LONG * exchange.draft.is_long
        tags = self._tags(ours, vocabulary, lambda span: _decided(span, SURE + caution))
        # A draft that states its terms, and has no words of agreement, is judged on those terms.
        sure = ADOPTED + caution if any(tag.role == "agree" for tag in tags) else np.inf
        asked = before[len(exchange.earlier) :][: len(exchange.customer)]

        def adopted(readout: Readout, said: tuple[Tag, ...]) -> Iterator[Tag]:
            for tag in said:
                if tag.role not in (*_SUPPORTING_ROLES, "rival"):
                    span = readout.given(tag.start, tag.end, tag.role)
                    if span and span.committed >= sure - MARGIN:
                        yield tag._replace(stance="committed", certain=span.committed >= sure)

        def any_span(start: int, end: int) -> Tag:
            span = ours.given(start, end, "term")
            return (span and _decided(span, SURE)) or Tag(start, end, "term", "attributed")

        return Labels(
            draft=(*tags, *_bare_rivals(tags, exchange.draft)),
            customer=tuple(
                self._tags(each, vocabulary, lambda span: _requested(span, sure)) for each in asked
            ),
            earlier=tuple(
                tuple(adopted(readout, excerpt.tags))
                for readout, excerpt in zip(before, exchange.earlier, strict=False)
            ),
            acts=tuple(_acts(ours)) if thorough else (),
            span=any_span,
        )


@cache
def model_tagger() -> ModelTagger:
    return ModelTagger()
