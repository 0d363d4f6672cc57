"""An index of sources. A look-up reads a bounded number of entries, however many there are."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import fuzz, process

from crmrules.resolve.grounding import documents, words
from crmrules.resolve.grounding.documents import Line
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.words import Words

CUSTOMER = "the customer"
_RECENT = 40
_MOST_COMPARED = 2000
_BANDS = 20


class Place(NamedTuple):
    line: Line
    origin: str


class Fact(NamedTuple):
    figure: Figure
    place: Place


def _band(value: float) -> int:
    return round(math.log(value) * _BANDS) if value > 0 else -1000


def keys_of(figure: Figure) -> list[Hashable]:
    if figure.kind == "time":
        return [("time", figure.value % 720)]
    keys: list[Hashable] = [] if figure.kind == "date" else [round(figure.value, 6)]
    for year, month, day in figure.dates:
        keys += [("date", month, day), ("date", None, day), ("date", month, None), year]
    return keys


class Sources:
    def __init__(self) -> None:
        self.sizes: set[int] = set()
        self.mentions: Counter[str] = Counter()
        """How many lines each word is in."""
        self.spellings: dict[str, Place] = {}
        self.abbreviations: dict[str, Place] = {}
        self._lengths: dict[str, int] = {}
        self._unindexed: list[Place | None] = []
        self._last: Place | None = None
        self.tokens: list[str] = []
        """Every word in order, with an empty one after each source."""
        self._places: list[Place | None] = []
        self._positions: dict[Hashable, list[int]] = defaultdict(list)
        self._codes: list[str] = []
        self._lines: dict[str, list[Place]] = defaultdict(list)
        self._facts: dict[Hashable, list[Fact]] = defaultdict(list)

    def add(self, text: str, origin: str, without: frozenset[str] = frozenset()) -> None:
        """`without` holds the keys of identifiers that the text only echoes."""
        document = documents.read(text)
        self.sizes |= document.sizes
        self._lengths |= document.lengths
        for line in document.lines:
            place = Place(line, origin)
            self.mentions.update(line.about)
            self.spellings |= dict.fromkeys(line.spellings - without, place)
            if not without:
                self.abbreviations |= dict.fromkeys(line.abbreviations, place)
            self._codes += [code for code in line.codes if code not in without]
            for word in line.about:
                self._lines[word].append(place)
            for figure in line.figures:
                self._add_fact(Fact(figure, place))
            self._unindexed.append(place)
            if line.about and (origin != CUSTOMER or not self._last):
                self._last = place
        self._unindexed.append(None)

    def index_words(self) -> None:
        """Prepares for quotations, which few traces hold. After this, look-ups change nothing."""
        for place in self._unindexed:
            for token in words.verbatim(place.line.text) if place else [""]:
                self._positions[self.tokens[-1] if self.tokens else "", token].append(
                    len(self.tokens) - 1
                )
                self._positions[token].append(len(self.tokens))
                self.tokens.append(token)
                self._places.append(place)
        self._unindexed.clear()

    def _add_fact(self, fact: Fact) -> None:
        figure = fact.figure
        keys = keys_of(figure)
        keys += [(key, word) for key in keys[:1] for word in figure.near]
        keys += [("word", word) for word in figure.near]
        keys += [("kind", figure.kind), ("band", _band(figure.value)), ("unit", figure.unit)]
        if fact.place.origin == CUSTOMER:
            keys.append(("kind", figure.kind, CUSTOMER))
        for key in keys:
            self._facts[key].append(fact)

    def _latest(self, keys: Iterable[Hashable], most: int = _RECENT) -> list[Fact]:
        found = (fact for key in keys for fact in reversed(self._facts.get(key, [])[-most:]))
        return list(dict.fromkeys(found))

    def facts(self, keys: Iterable[Hashable], about: Words) -> list[Fact]:
        """The figures filed under the keys: the latest, and the latest with each of the words."""
        known = [key for key in keys if key in self._facts]
        return self._latest([*known, *((key, word) for key in known for word in sorted(about))])

    def around(self, value: float) -> list[Fact]:
        """The latest figures within about a fifth of a value."""
        return self._latest(("band", _band(value) + step) for step in range(-4, 5))

    def about(self, about: Words) -> list[Fact]:
        return self._latest(("word", word) for word in sorted(about))

    def ranked(self, facts: list[Fact], first: Words, second: Words) -> list[Fact]:
        """Facts by the rarity of the words that they share, of which `first` weigh most."""
        weights = {word: 1 / (self.mentions[word] or 1) ** 0.5 for word in first | second}
        weights |= {word: 2 * weights[word] for word in first}

        def score(fact: Fact) -> float:
            return -math.fsum(weights[word] for word in fact.figure.near if word in weights)

        return sorted(dict.fromkeys(facts), key=score)

    def latest_sizes(self, about: Words) -> list[int]:
        """The length of the latest list of each of the things that are spoken of."""
        return [self._lengths[word] for word in sorted(about) if word in self._lengths]

    def counting(self, unit: str) -> list[Fact]:
        return self._latest([("unit", unit)])

    def of_kind(self, kind: str, most: int = _RECENT) -> list[Fact]:
        """The latest figures of a kind, the customer's first."""
        return list(dict.fromkeys(self.said(kind) + self._latest([("kind", kind)], most)))

    def said(self, kind: str) -> list[Fact]:
        return self._latest([("kind", kind, CUSTOMER)], 6)

    def occurrences(self, phrase: list[str]) -> Iterator[int]:
        """Where in `tokens` a phrase starts, latest first."""
        self.index_words()
        keys: list[Hashable] = [*pairwise(phrase)] or [phrase[0]]
        offset = min(range(len(keys)), key=lambda at: len(self._positions.get(keys[at], ())))
        for at in reversed(self._positions.get(keys[offset], [])[-_MOST_COMPARED:]):
            if self.tokens[at - offset : at - offset + len(phrase)] == phrase:
                yield at - offset

    def place_of(self, position: int) -> Place | None:
        return self._places[position]

    def nearest_code(self, key: str) -> Place | None:
        codes = self._codes[-_MOST_COMPARED:]
        best = process.extractOne(key[:200], codes, scorer=fuzz.ratio, score_cutoff=50)
        return self.spellings.get(best[0]) if best else None

    def nearest(self, about: Words, kind: str = "") -> Place | None:
        """The line that shares most with some words, by their rarity; failing that, the latest."""
        scores: dict[Place, float] = defaultdict(float)
        for word in sorted(about)[:_RECENT]:
            for place in self._lines.get(word, [])[-_RECENT:]:
                scores[place] += 1 + 1 / self.mentions[word]
        for place in dict.fromkeys(fact.place for fact in self.of_kind(kind)):
            scores[place] += 1.5
        for place in scores:
            scores[place] += bool(kind and place.line.figures) - (place.origin == CUSTOMER) * 2
        return max(scores, key=scores.__getitem__, default=self._last)
