"""Gives each cue in a text its clause as a scope."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from crmrules.detect.cue_words import cue_words
from crmrules.text import Annotation
from crmrules.types.claim import Stance
from crmrules.types.reading import Span

_STANCES: tuple[Stance, ...] = ("refused", "deferred", "attributed", "past", "negated")
_CONTRAST = re.compile(r"(?:,|\band) not$")


@dataclass(slots=True)
class Clause:
    start: int
    end: int
    sentence: Span
    cues: dict[str, list[Span]]


class Clauses:
    def __init__(self, parts: Annotation, with_spacy: bool = True) -> None:
        self._text, found = parts.text, cue_words(with_spacy).find(parts.text)
        openings = [start for start, _ in parts.sentences]
        self._starts = sorted({*openings, *(span[0] for label, span in found if label == "clause")})
        self.all = []
        for start, following in pairwise([*self._starts, len(parts.text)]):
            sentence = parts.sentences[bisect_right(openings, start) - 1]
            self.all.append(Clause(start, min(following, sentence[1]), sentence, {}))
        inert = {at for label, span in found if label == "inert" for at in range(*span)}
        for label, span in found:
            if label == "inert" or (label != "clause" and span[1] - 1 not in inert):
                self.at(span[1] - 1).cues.setdefault(label, []).append(span)

    def at(self, offset: int) -> Clause:
        return self.all[bisect_right(self._starts, offset, 1) - 1]

    def touching(self, start: int, end: int) -> list[Clause]:
        """The clauses that `at` gives for the offsets from `start` up to `end`, inclusive."""
        first = bisect_right(self._starts, start, 1) - 1
        return self.all[first : bisect_right(self._starts, end)]

    def nearest(self, start: int, *labels: str) -> tuple[str, Span] | None:
        """The closest cue in the same clause, among those with one of the labels."""
        cues, near = self.at(start).cues, []
        for label in labels:
            if spans := cues.get(label):
                index = bisect_right(spans, (start, start))
                near += [(label, span) for span in spans[max(0, index - 1) : index + 1]]
        return min(near, key=lambda cue: abs(cue[1][1] - start)) if near else None

    def stance(self, start: int, ignoring: Stance | None = None) -> tuple[Stance, Span | None]:
        """The stance of the words at an offset, and the cue that decides it."""
        clause = self.at(start)
        for stance in _STANCES:
            if (
                stance in clause.cues
                and stance != ignoring
                and (cue := self.nearest(start, stance))
            ):
                # In "20% off, not 40%" the negation reaches forward only.
                left, right = cue[1]
                if left < start or not _CONTRAST.search(self._text[max(0, left - 5) : right]):
                    return stance, cue[1]
        end = clause.sentence[1]
        if self._text[end - 1] == "?" and clause.end == end and "inert" not in clause.cues:
            return "questioned", (end - 1, end)
        return "committed", None


@lru_cache(maxsize=64)
def clauses_of(parts: Annotation) -> Clauses:
    return Clauses(parts)
