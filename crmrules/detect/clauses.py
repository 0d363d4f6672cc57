"""Matches the cue lists against a text with spaCy, and gives each cue its clause as a scope."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache

from crmrules.detect.parts import Parts
from crmrules.resources import bundled
from crmrules.types.claim import Stance
from crmrules.types.reading import Span

CUES_FILE = bundled("data", "cues.json")

_TOKEN = re.compile(r"\w+(?:'\w+)?|[^\w\s]")
_STANCES: tuple[Stance, ...] = ("refused", "deferred", "attributed", "past", "negated")
_CONTRAST = re.compile(r"(?:,|\band) not$")

Matches = list[tuple[str, int, int]]


@cache
def _matcher() -> Callable[[list[str]], Matches]:
    # spaCy's own tokenizer takes quadratic time on runs of punctuation, so words are cut here.
    from spacy.matcher import PhraseMatcher
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    vocab = Vocab()
    known: set[str] = set()
    matcher = PhraseMatcher(vocab)
    for label, phrases in json.loads(CUES_FILE.read_bytes()).items():
        patterns = [_TOKEN.findall(phrase.lower()) for phrase in phrases]
        matcher.add(label, [Doc(vocab, words=words) for words in patterns])
        known.update(*patterns)

    def match(words: list[str]) -> Matches:
        # Unknown words share one entry, or the vocabulary would grow with every trace read.
        doc = Doc(vocab, words=[word if word in known else "_" for word in words])
        return [(vocab.strings[label], first, last) for label, first, last in matcher(doc)]

    return match


@dataclass
class Clause:
    start: int
    end: int
    sentence: Span
    cues: dict[str, list[Span]] = field(default_factory=dict)


class Clauses:
    def __init__(self, parts: Parts) -> None:
        self._text = parts.text
        tokens = list(_TOKEN.finditer(parts.text))
        found = [
            (label, (tokens[first].start(), tokens[last - 1].end()))
            for label, first, last in _matcher()([token[0].lower() for token in tokens])
        ]
        openings = [start for start, _ in parts.sentences]
        self._starts = sorted({*openings, *(span[0] for label, span in found if label == "clause")})
        self.all = []
        for index, start in enumerate(self._starts):
            sentence = parts.sentence_at(start)
            following = self._starts[index + 1 : index + 2] or [sentence[1]]
            self.all.append(Clause(start, min(following[0], sentence[1]), sentence))
        inert = {at for label, span in found if label == "inert" for at in range(*span)}
        for label, span in found:
            if label == "inert" or span[1] - 1 not in inert:
                self.at(span[1] - 1).cues.setdefault(label, []).append(span)

    def at(self, offset: int) -> Clause:
        return self.all[max(0, bisect_right(self._starts, offset) - 1)]

    def nearest(self, start: int, *labels: str) -> tuple[str, Span] | None:
        """The closest cue in the same clause, among those with one of the labels."""
        cues, near = self.at(start).cues, []
        for label in labels:
            spans = cues.get(label, [])
            index = bisect_right(spans, (start, start))
            near += [(label, span) for span in spans[max(0, index - 1) : index + 1]]
        return min(near, key=lambda cue: abs(cue[1][1] - start), default=None)

    def stance(self, start: int, ignoring: Stance | None = None) -> tuple[Stance, Span | None]:
        """The stance of the words at an offset, and the cue that decides it."""
        for stance in _STANCES:
            if stance != ignoring and (cue := self.nearest(start, stance)):
                # In "20% off, not 40%" the negation reaches forward only.
                left, right = cue[1]
                if left < start or not _CONTRAST.search(self._text[max(0, left - 5) : right]):
                    return stance, cue[1]
        clause = self.at(start)
        end = clause.sentence[1]
        if self._text[end - 1] == "?" and clause.end == end and "inert" not in clause.cues:
            return "questioned", (end - 1, end)
        return "committed", None


@lru_cache(maxsize=64)
def clauses_of(parts: Parts) -> Clauses:
    return Clauses(parts)
