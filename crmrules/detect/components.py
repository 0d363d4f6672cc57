"""The detectors as components for any spaCy pipeline.

    nlp.add_pipe("crmrules_cues", config={"rules": "sales.crm"})

Each sets `doc.spans[spans_key]`: a span for each tag, labelled with its role, and with
`span._.stance`, `span._.catalogue_name`, `span._.certain` and `span._.cue`. The customer's
message is taken from `doc._.customer`. The tokens and text of the `Doc` are left as they are.
"""

from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from crmrules.detect import get_detector
from crmrules.language.grouping import one_program
from crmrules.types.vocabulary import Vocabulary

_CONFIG: dict[str, Any] = {"rules": None, "spans_key": "crmrules"}

Doc.set_extension("customer", default="", force=True)
for _attribute in ("stance", "catalogue_name", "certain", "cue"):
    Span.set_extension(_attribute, default=None, force=True)


class Component:
    def __init__(self, detector: str, rules: str | None, spans_key: str) -> None:
        self._detector, self._spans_key = get_detector(detector), spans_key
        self._vocabulary = one_program([rules]).outer.vocabulary if rules else Vocabulary()

    def __call__(self, doc: Doc) -> Doc:
        spans = []
        for tag in self._detector.read(doc.text, self._vocabulary, doc._.customer):
            span = doc.char_span(tag.start, tag.end, tag.role, alignment_mode="expand")
            if span is not None:
                span._.stance, span._.certain = tag.stance, tag.certain
                span._.catalogue_name = tag.name
                span._.cue = tag.cue and doc.text[slice(*tag.cue)]
                spans.append(span)
        doc.spans[self._spans_key] = spans
        return doc


@Language.factory("crmrules_cues", default_config=_CONFIG, assigns=["doc.spans"])
def make_cues(nlp: Language, name: str, rules: str | None, spans_key: str) -> Component:
    return Component("cues", rules, spans_key)


@Language.factory("crmrules_model", default_config=_CONFIG, assigns=["doc.spans"])
def make_model(nlp: Language, name: str, rules: str | None, spans_key: str) -> Component:
    return Component("model", rules, spans_key)
