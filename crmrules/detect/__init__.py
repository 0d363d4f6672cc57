"""Detectors read prose into tagged spans. Nothing heavy is imported until a text is read."""

from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Protocol

from crmrules.errors import DetectorError
from crmrules.types.claim import Stance
from crmrules.types.reading import Tag
from crmrules.types.vocabulary import Vocabulary

if TYPE_CHECKING:
    from crmrules.detect.labels import Exchange, Labels
    from crmrules.detect.model.meaning import Meaning

DETECTORS = ("model", "cues")


class Tagger(Protocol):
    """The step in which the detectors differ."""

    @property
    def version(self) -> str: ...

    def label(self, exchange: "Exchange", vocabulary: Vocabulary, thorough: bool) -> "Labels":
        """Unless `thorough`, it may pass over acts."""


class Detector:
    """Safe to share between threads. A text that comes again is not read again."""

    def __init__(self, name: str, tagger: Tagger | None = None) -> None:
        if name not in DETECTORS:
            raise DetectorError(f"unknown detector `{name}`; use `model` or `cues`")
        self.name, self._given = name, tagger
        self.label = lru_cache(maxsize=256)(self._label)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return get_detector, (self.name,)

    @cached_property
    def tagger(self) -> Tagger:
        if self._given:
            return self._given
        if self.name == "cues":
            from crmrules.detect.cues import cue_tagger

            return cue_tagger()
        from crmrules.detect.model.tagger import model_tagger

        return model_tagger()

    @property
    def version(self) -> str:
        return self.tagger.version

    @property
    def meaning(self) -> "Meaning | None":
        """Sentence similarity and entailment, which only the `model` detector has."""
        if self.name == "cues":
            return None
        from crmrules.detect.model.meaning import shared_meaning

        return shared_meaning()

    def _label(self, exchange: "Exchange", vocabulary: Vocabulary, thorough: bool) -> "Labels":
        from crmrules.detect.labels import Labels

        if not exchange.draft.sentences:
            return Labels()
        return self.tagger.label(exchange, vocabulary, thorough)

    def read(self, text: str, vocabulary: Vocabulary, customer: str = "") -> list[Tag]:
        """The tags of one reply, at their offsets in `text`."""
        from crmrules.detect.labels import Exchange
        from crmrules.text import annotate

        draft = annotate(text, vocabulary, customer)
        exchange, back = Exchange(draft, (annotate(customer, vocabulary),)), draft.clean.original
        return [
            tag._replace(start=start, end=end, cue=tag.cue and back(*tag.cue))
            for tag in self.label(exchange, vocabulary, False).draft
            if tag.role != "term"
            for start, end in [back(tag.start, tag.end)]
        ]

    def stance(self, text: str, start: int, end: int) -> Stance:
        """How a text stands to any span of it."""
        from crmrules.detect.labels import Exchange
        from crmrules.text import annotate

        draft = annotate(text)
        start, end = draft.clean.cleaned(start, end)
        labels = self.label(Exchange(draft), Vocabulary(), True)
        return labels.span(start, end).stance if start < end else "attributed"


@cache
def get_detector(name: str = "model") -> Detector:
    return Detector(name)
