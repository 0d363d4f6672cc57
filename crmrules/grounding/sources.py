"""An index of sources, by value, by word and by spelling."""

from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from crmrules.detect.acts.words import spelled_out
from crmrules.grounding import documents, identifiers, words
from crmrules.grounding.documents import Line
from crmrules.grounding.figures import Figure, Reading
from crmrules.grounding.words import Words
from crmrules.text import tokenize

CUSTOMER = "the customer"
_RECENT = 40
"""How many entries a look-up reads under each key, so that it costs the same in a long trace."""
_JOINED, _SPACED = 1, 2


class Place(NamedTuple):
    line: Line
    origin: str


class Fact(NamedTuple):
    figure: Figure
    place: Place


def pieces(text: str) -> Iterator[tuple[bytes, bool]]:
    """Each word and numeral in one spelling, and whether white space comes before it."""
    end, text = 0, text.replace("’", "'").casefold()
    for token in tokenize(text):
        if token.text[0].isalnum():
            word = words.SHORTENED.get(token.text, token.text)
            word = "".join(spelled_out(word)) if "'" in word else word
            word = word.replace(".", "") if word.count(".") > 1 and len(word) > 10 else word
            yield word.replace(",", "").encode(), any(map(str.isspace, text[end : token.start]))
            end = token.end


def spelling(text: str) -> bytes:
    """What all the ways to write an identifier or a quotation have in common."""
    return b"".join(piece for piece, _ in pieces(text))


def _readings(figure: Figure) -> Iterator[Reading]:
    """A date in a source also gives its year, its month and its day of the month."""
    yield from figure.readings
    for dimension, number, _ in figure.readings:
        if dimension == "date":
            yield from (
                Reading("date", part) for part in (number // 100 * 100, number % 100) if part
            )
    if figure.year:
        yield Reading("year", figure.year)


class Sources:
    def __init__(self) -> None:
        self.lengths: dict[str, list[int]] = defaultdict(list)
        self.lines: dict[str, list[Place]] = defaultdict(list)
        self.facts: dict[str, list[Fact]] = defaultdict(list)
        """By each word that describes the figure."""
        self.dimensions: dict[str, list[Fact]] = defaultdict(list)
        self.totals: list[tuple[Reading, bool]] = []
        """Each with whether it is of a list of records, and not of prose."""
        self.letters = bytearray()
        """The spelling of every source, with a zero after each."""
        self._edges = bytearray()
        """For each of the letters, whether it opens a token, and whether after white space."""
        self._places: list[tuple[int, Place]] = []
        self._numbers: list[tuple[float, Reading, Fact]] = []

    def add(self, text: str, origin: str) -> None:
        document = documents.read(text)
        self.totals += ((total, bool(document.keys)) for total in dict.fromkeys(document.totals))
        for noun, length in document.lengths:
            self.lengths[noun].append(length)
        for line in document.lines:
            self._spell(place := Place(line, origin))
            for word in line.about:
                self.lines[word].append(place)
            for fact in (Fact(figure, place) for figure in line.figures):
                self.dimensions[fact.figure.dimension].append(fact)
                for word in fact.figure.near:
                    self.facts[word].append(fact)
                for reading in _readings(fact.figure):
                    for number in {reading.number, reading.value}:
                        insort(self._numbers, (number, reading, fact), key=itemgetter(0))
        # The targets of links and the keys of JSON are in no line.
        hidden = {text[start:end] for start, end, _ in identifiers.addresses(text)}
        for each in sorted(hidden.union(document.keys)):
            self._spell(Place(Line(each, [], frozenset()), origin))
        self.letters.append(0)
        self._edges.append(_SPACED)

    def _spell(self, place: Place) -> None:
        self._places.append((len(self.letters), place))
        for at, (piece, is_spaced) in enumerate(pieces(place.line.text)):
            self.letters += piece
            self._edges += bytes([_SPACED if is_spaced or not at else _JOINED]).ljust(
                len(piece), b"\0"
            )

    def occurrences(self, key: bytes, *, tail: bool = False, solid: bool = False) -> Iterator[int]:
        """Where whole tokens spell the key, latest first.

        A `tail` may start inside a token. A `solid` key may not run over white space.
        """
        at = len(self.letters)
        while key and (at := self.letters.rfind(key, 0, at + len(key) - 1)) >= 0:
            is_broken = solid and _SPACED in self._edges[at + 1 : at + len(key)]
            if (tail or self._edges[at]) and self._edges[at + len(key)] and not is_broken:
                yield at

    def place_at(self, at: int) -> Place:
        return self._places[bisect_right(self._places, at, key=itemgetter(0)) - 1][1]

    def between(self, low: float, high: float) -> list[tuple[Reading, Fact]]:
        first = bisect_left(self._numbers, low, key=itemgetter(0))
        last = bisect_right(self._numbers, high, key=itemgetter(0))
        return [entry[1:] for entry in self._numbers[max(first, last - 2 * _RECENT) : last]]

    def described(self, about: Iterable[str]) -> list[Fact]:
        """The latest figures that any of the words describe, the best described first."""
        scores: Counter[Figure] = Counter()
        found = {}
        for word in sorted(about)[:_RECENT]:
            for fact in reversed(self.facts.get(word, [])[-_RECENT:]):
                scores[fact.figure] += 1
                found[fact.figure] = fact
        return [found[figure] for figure, _ in scores.most_common()]

    def nearest(self, about: Words, figure: Figure | None) -> Place | None:
        """The line that shares most words, by their rarity, and best with a like figure."""
        scored: dict[int, tuple[float, Place]] = {}
        alike = self.dimensions.get(figure.dimension, [])[-_RECENT:] if figure else []
        groups = [self.lines.get(word, []) for word in sorted(about)[:_RECENT]]
        for group in (*groups, [place for _, place in alike]):
            for key, place in {id(place): place for place in group[-_RECENT:]}.items():
                gain = (1 + 1 / len(group)) / (3 if place.origin == CUSTOMER else 1)
                scored[key] = scored.get(key, (0,))[0] + gain, place
        return max(scored.values(), key=itemgetter(0), default=(0, None))[1]
