"""Finds the phrases of data/cues.json in a passage, by their stems, and groups them by clause."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections import defaultdict
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from crmrules.resources import bundled
from crmrules.text import Annotation, annotate
from crmrules.types.reading import Span

if TYPE_CHECKING:
    from spacy.matcher import PhraseMatcher

CUES_FILE = bundled("data", "cues.json")


@cache
def _phrases() -> dict[str, list[str]]:
    phrases: dict[str, list[str]] = json.loads(CUES_FILE.read_bytes())
    return phrases


@cache
def _labels() -> dict[int, str]:
    """By their hashes, which are the same in every `Vocab`."""
    strings = annotate("").doc.vocab.strings
    return {strings.add(label): label for label in _phrases()}


@cache
def _matcher() -> PhraseMatcher:
    from spacy.matcher import PhraseMatcher

    matcher = PhraseMatcher(annotate("").doc.vocab, attr="LEMMA")
    for label, phrases in _phrases().items():
        matcher.add(label, [annotate(phrase).doc for phrase in phrases])
    return matcher


class CueWords:
    """A passage's cues. Each bears on its own clause only."""

    def __init__(self, annotation: Annotation) -> None:
        self._annotation = annotation
        self._by_clause: dict[Span, dict[str, list[Span]]] = defaultdict(dict)
        matcher, doc = _matcher(), annotation.doc
        for key, first, last in matcher(doc):
            span = doc[first:last].start_char, doc[first:last].end_char
            cues = self._by_clause[annotation.clause_at(span[1] - 1)]
            cues.setdefault(_labels()[key], []).append(span)

    def in_clause(self, offset: int) -> dict[str, list[Span]]:
        """The cues of the clause at an offset, by label."""
        return self._by_clause.get(self._annotation.clause_at(offset), {})

    def nearest(self, offset: int, *labels: str) -> tuple[str, Span] | None:
        """The closest cue in the same clause, among those with one of the labels."""
        cues, near = self.in_clause(offset), []
        for label in labels:
            spans = cues.get(label, [])
            at = bisect_right(spans, (offset, offset))
            near += [(label, span) for span in spans[max(0, at - 1) : at + 1]]
        return min(near, key=lambda cue: abs(cue[1][1] - offset), default=None)


cue_words = lru_cache(maxsize=64)(CueWords)
