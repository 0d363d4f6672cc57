"""Matches the cue lists against a text with spaCy, and gives each cue its clause as a scope."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress, count, pairwise
from operator import or_

from crmrules.detect.cutting import cut
from crmrules.detect.parts import Parts
from crmrules.resources import bundled
from crmrules.types.claim import Stance
from crmrules.types.reading import Span

CUES_FILE = bundled("data", "cues.json")

_TOKEN = re.compile(r"(\S(?:(?<=\w)[a-z\w]*+(?:'\w++)?+)?+)")
_STANCES: tuple[Stance, ...] = ("refused", "deferred", "attributed", "past", "negated")
_CONTRAST = re.compile(r"(?:,|\band) not$")
_LONGEST_KEPT = 12

Matches = list[tuple[str, int, int]]


@cache
def _matcher() -> Callable[[list[str]], Matches]:
    # spaCy's own tokenizer takes quadratic time on runs of punctuation, so words are cut here.
    from spacy.matcher import PhraseMatcher
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    vocab = Vocab()
    whole: set[str] = set()
    pairs: set[tuple[str, str]] = set()
    labels: dict[int, str] = {}
    matcher = PhraseMatcher(vocab)
    for label, phrases in json.loads(CUES_FILE.read_bytes()).items():
        patterns = [_TOKEN.findall(phrase.lower()) for phrase in phrases]
        matcher.add(label, [Doc(vocab, words=words) for words in patterns])
        whole.update(words[0] for words in patterns if len(words) == 1)
        pairs.update(*map(pairwise, patterns))
        labels[vocab.strings[label]] = label

    @lru_cache(maxsize=8192)
    def within(run: tuple[str, ...]) -> Matches:
        return [(labels[key], first, last) for key, first, last in matcher(Doc(vocab, list(run)))]

    def match(words: list[str]) -> Matches:
        # Only runs of words that may be in a cue go to spaCy: a token is dear, and kept for good.
        links = bytes(map(pairs.__contains__, pairwise(words))) + b"\0"
        found, at = [], 0
        for first in compress(count(), map(or_, links, map(whole.__contains__, words))):
            if first >= at:
                at = links.find(0, first) + 1
                run = tuple(words[first:at])
                read = within if len(run) <= _LONGEST_KEPT else within.__wrapped__
                for label, start, end in read(run):
                    found.append((label, first + start, first + end))
        return found

    return match


@dataclass(slots=True)
class Clause:
    start: int
    end: int
    sentence: Span
    cues: dict[str, list[Span]]


class Clauses:
    def __init__(self, parts: Parts) -> None:
        self._text = parts.text
        words, starts, ends = cut(_TOKEN, parts.text)
        found = [
            (label, (starts[first], ends[last - 1]))
            for label, first, last in _matcher()(list(map(str.lower, words)))
        ]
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
def clauses_of(parts: Parts) -> Clauses:
    return Clauses(parts)
