"""Decides, from the encoder's scores, which spans are claims and how sure each is."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache

from crmrules.detect.cues import rival_tag
from crmrules.detect.model.catalogue import Matcher
from crmrules.detect.model.corrections import confirmed, corrected
from crmrules.detect.model.hub import ENCODER
from crmrules.detect.model.readout import Readout, Scored
from crmrules.detect.model.runtime import Encoder, fingerprint
from crmrules.detect.model.tokens import tokenize
from crmrules.detect.model.windows import logits_of
from crmrules.resources import bundled
from crmrules.text import Annotation, annotate
from crmrules.types.claim import Stance
from crmrules.types.reading import Tag
from crmrules.types.vocabulary import Vocabulary

ADAPTER = bundled("data", "model", "tagger.safetensors")

_OPENER = "Thanks. What can you tell me?"
"""Stands in where no customer has spoken, since the encoder learned from replies."""

# Thresholds on the encoder's chances, set on data/wording/dev and the held-out companies.
SURE = 0.6
"""From this chance up a span is a commitment; within `MARGIN` below it, one for review."""
MARGIN = 0.2
GRANTED = 0.65
"""`SURE` for a request of the customer's that the draft grants without repeating it."""
LONG = 0.12
"""Added to both in a whole email."""
VAGUE = 0.2
"""Taken from the chance of a vague span, which is more often a stray."""
SUPPORTING = 0.3
"""Enough for a `base` or an `agree`, which are no claims by themselves."""


def _decided(span: Scored, sure: float) -> Tag | None:
    if span.role in ("base", "agree"):
        return span.tag("committed") if span.likely >= SUPPORTING else None
    doubt = VAGUE * span.is_vague
    if span.committed - doubt >= sure - MARGIN:
        return span.tag("committed", certain=span.committed - doubt >= sure)
    is_otherwise = span.likely - doubt >= 0.5 and span.committed < span.likely / 2
    return span.tag(span.otherwise) if is_otherwise else None


def _rival_of(tag: Tag, parts: Annotation, fallback: str | None) -> str | None:
    """The competitor that words are about: the last one named by the time that they end."""
    rivals = [name for name in parts.names if name.catalogue == "competitor"]
    index = bisect_right(rivals, tag.end, key=lambda name: name.start)
    return rivals[index - 1].name if index else fallback or next((n.name for n in rivals), None)


class ModelTagger:
    def __init__(self) -> None:
        self._encoder, self._matcher = Encoder(ENCODER, "tagger", ADAPTER), Matcher()
        self.version = f"model-1.{fingerprint(ADAPTER)}.{self._matcher.version}"
        self._readouts = lru_cache(maxsize=64)(self._read)

    def _read(self, draft: Annotation, customer: Annotation | None) -> tuple[Readout, Readout]:
        if customer is None or not customer.sentences:
            customer = annotate(_OPENER, Vocabulary())
        ours, theirs = (
            tokenize(self._encoder.tokenizer, side.text, side.sentences, side.names)
            for side in (draft, customer)
        )
        their_logits, our_logits = logits_of(self._encoder, theirs, ours)
        return Readout(draft, ours, our_logits), Readout(customer, theirs, their_logits)

    def _tags(
        self, readout: Readout, parts: Annotation, vocabulary: Vocabulary, sure: float
    ) -> Iterator[Tag]:
        spans = (
            *readout.quantities(),
            *readout.capabilities(),
            *readout.phrases("knock"),
            *readout.phrases("agree"),
        )
        for span in spans:
            tag = _decided(confirmed(span, parts), sure)
            tag = tag and corrected(tag, parts)
            if tag and tag.role == "can" and tag.name is None:
                tag = self._matcher.named(tag, parts, vocabulary)
            if tag:
                yield tag

    def tag(
        self, draft: Annotation, customer: Annotation, vocabulary: Vocabulary
    ) -> tuple[list[Tag], list[Tag]]:
        our_readout, their_readout = self._readouts(draft, customer)
        caution = LONG * draft.is_long
        ours = list(self._tags(our_readout, draft, vocabulary, SURE + caution))
        asked = self._tags(their_readout, customer, vocabulary, GRANTED + caution)
        theirs = list(asked) if customer.sentences else []
        if not any(tag.role == "agree" for tag in ours):
            # A draft that states its terms is judged on its own words.
            theirs = [t if t.role == "base" else t._replace(stance="attributed") for t in theirs]

        raised = next((n.name for n in customer.names if n.catalogue == "competitor"), None)
        ours, theirs = (
            [t._replace(name=_rival_of(t, parts, raised)) if t.role == "knock" else t for t in tags]
            for tags, parts in ((ours, draft), (theirs, customer))
        )
        return ours + _bare_rivals(ours, draft), theirs

    def stance(self, parts: Annotation, start: int, end: int) -> Stance:
        return self._readouts(parts, None)[0].stance(start, end)


def _bare_rivals(tags: list[Tag], parts: Annotation) -> list[Tag]:
    """Competitors named outside any criticism. No case labels their stance, so the cues do."""
    knocked = {at for tag in tags if tag.role == "knock" for at in range(tag.start, tag.end)}
    bare = [n for n in parts.names if n.catalogue == "competitor" and n.start not in knocked]
    return [rival_tag(parts, name) for name in bare]


@cache
def model_tagger() -> ModelTagger:
    return ModelTagger()
