"""Detectors read prose into tagged spans. Nothing heavy is imported until a text is read."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Protocol

from crmrules.errors import DetectorError
from crmrules.types.claim import Stance
from crmrules.types.reading import Reading, Side, Tag
from crmrules.types.vocabulary import Vocabulary

if TYPE_CHECKING:
    from crmrules.detect.model.meaning import Meaning
    from crmrules.text import Annotation

DETECTORS = ("model", "cues")


class Tagger(Protocol):
    """The step in which the detectors differ. Offsets count in the cleaned text."""

    version: str

    def tag(
        self, draft: "Annotation", customer: "Annotation", vocabulary: Vocabulary
    ) -> tuple[Sequence[Tag], Sequence[Tag]]:
        """The draft's tags and the customer's."""

    def stance(self, parts: "Annotation", start: int, end: int) -> Stance: ...


class Detector:
    """Safe to share between threads. A text that comes again is not read again."""

    def __init__(self, name: str) -> None:
        if name not in DETECTORS:
            raise DetectorError(f"unknown detector `{name}`; choose `model` or `cues`")
        self.name = name
        self.read = lru_cache(maxsize=2048)(self._read)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return get_detector, (self.name,)

    @cached_property
    def tagger(self) -> Tagger:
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

    def _read(self, text: str, vocabulary: Vocabulary, customer: str = "") -> Reading:
        from crmrules.text import annotate

        draft, asked = annotate(text, vocabulary, customer), annotate(customer, vocabulary)
        if not draft.sentences:
            return Reading(draft.side(), asked.side())
        ours, theirs = self.tagger.tag(draft, asked, vocabulary)
        return Reading(draft.side(ours), asked.side(theirs))

    def sentences(self, text: str) -> Side:
        """The masked text with its sentences and values, and no tags."""
        from crmrules.text import annotate

        return annotate(text, Vocabulary()).side()

    def stance(self, text: str, start: int, end: int) -> Stance:
        """How a text stands to any span of it."""
        from crmrules.text import annotate

        parts = annotate(text, Vocabulary())
        start, end = parts.clean.cleaned(start, end)
        return self.tagger.stance(parts, start, end) if start < end else "attributed"


@cache
def get_detector(name: str = "model") -> Detector:
    return Detector(name)
