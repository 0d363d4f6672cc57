"""Finds the phrases of data/cues.json in a text."""

import json
import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import compress, count, pairwise
from operator import or_

from crmrules.detect.cutting import cut
from crmrules.resources import bundled
from crmrules.types.reading import Span

CUES_FILE = bundled("data", "cues.json")

# spaCy's own tokenizer takes quadratic time on runs of punctuation, so words are cut here.
_TOKEN = re.compile(r"(\S(?:(?<=\w)[a-z\w]*+(?:'\w++|)|))")
_LONGEST_KEPT = 12

_Words = tuple[str, ...]
_Phrases = dict[_Words, list[str]]
_Search = Callable[[_Words], list[tuple[str, int, int]]]


def _by_matcher(phrases: _Phrases) -> _Search:
    from spacy.matcher import PhraseMatcher
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    matcher = PhraseMatcher(vocab := Vocab())
    for words, labels in phrases.items():
        for label in labels:
            matcher.add(label, [Doc(vocab, list(words))])
    return lambda run: [
        (vocab.strings[key], first, last) for key, first, last in matcher(Doc(vocab, list(run)))
    ]


def _by_trying(phrases: _Phrases) -> _Search:
    longest = max(map(len, phrases))
    return lambda run: [
        (label, first, last)
        for first in range(len(run))
        for last in range(first + 1, min(first + longest, len(run)) + 1)
        for label in phrases.get(run[first:last], ())
    ]


class CueWords:
    def __init__(self, with_spacy: bool) -> None:
        """Importing spaCy takes a second, which `model` spares for the few cues that it needs."""
        phrases: _Phrases = {}
        for label, written in json.loads(CUES_FILE.read_bytes()).items():
            for words in dict.fromkeys(tuple(_TOKEN.findall(each.lower())) for each in written):
                phrases.setdefault(words, []).append(label)
        self._whole = {words[0] for words in phrases if len(words) == 1}
        self._pairs = {pair for words in phrases for pair in pairwise(words)}
        self._search = (_by_matcher if with_spacy else _by_trying)(phrases)
        self._remembered = lru_cache(maxsize=8192)(self._search)

    def find(self, text: str) -> list[tuple[str, Span]]:
        """Each cue's label and place. They may overlap."""
        written, starts, ends = cut(_TOKEN, text)
        words = tuple(map(str.lower, written))
        # Only runs of words that may be in a cue are searched: spaCy keeps each token for good.
        links = bytes(map(self._pairs.__contains__, pairwise(words))) + b"\0"
        found, at = [], 0
        for first in compress(count(), map(or_, links, map(self._whole.__contains__, words))):
            if first >= at:
                at = links.find(0, first) + 1
                search = self._remembered if at - first <= _LONGEST_KEPT else self._search
                for label, start, end in search(words[first:at]):
                    found.append((label, (starts[first + start], ends[first + end - 1])))
        return found


cue_words = cache(CueWords)
