"""Finds a ruleset's competitors, features and products in a text, misspelled or not."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from crmrules.text import homonyms
from crmrules.text.homonyms import is_english, is_plain
from crmrules.text.tokens import Token, tokenize, unaccented
from crmrules.types.vocabulary import Name, Product, Vocabulary

Catalogue = Literal["competitor", "feature", "missing", "product"]

_SPACES = ("", " ", "\n")
_JOINERS = frozenset(a + mark + b for a in _SPACES for mark in ("", *"-./&'") for b in _SPACES)
"""What may stand between two words of one name."""
_MIN_FUZZY, _TWO_EDITS = 6, 12


class Named(NamedTuple):
    start: int
    end: int
    catalogue: Catalogue
    name: str


class _Entry(NamedTuple):
    catalogue: Catalogue
    name: str
    spelling: str


def _key(words: str) -> str:
    """A spelling without case, accents, spaces or punctuation."""
    return "".join(c for c in unaccented(words.casefold()) if c.isalnum() or c == "+")


def _digits(key: str) -> str:
    return "".join(filter(str.isdigit, key))


def _edits(length: int) -> int:
    return 2 if length >= _TWO_EDITS else 1


def _other_numbers(key: str) -> list[str]:
    """The plural of a singular, or the singular of a plural."""
    if key.endswith("s") and not key.endswith("ss") and len(key) > 5:
        return [key[:-1]]
    if key.endswith(("s", "x", "ch", "sh")):
        return [key + "s", key + "es"]
    return [key + "s", key[:-1] + "ies"] if key.endswith("y") else [key + "s"]


def _words(text: str) -> list[Token]:
    """The words, less any possessive ending. "B2B" and "Pro+" are one word each."""
    words: list[Token] = []
    for token in tokenize(text):
        touches = bool(words) and words[-1].end == token.start
        if token.text[0].isalnum() or (touches and token.text == "+"):
            joins = touches and words[-1].text.isascii() and token.text.isascii()
            joins = joins and (token.text == "+" or text[token.start - 1] != "+")
            start = words.pop().start if joins else token.start
            end = token.end - 2 * token.text.lower().endswith("'s")
            words.append(Token(text[start : min(end, start + 200)], start, end))
    return words


class Names:
    def __init__(self, catalogues: Mapping[Catalogue, Iterable[Name | Product]]) -> None:
        """Of two entries with one spelling, the later catalogue's is kept."""
        self._entries: dict[str, _Entry] = {}
        for catalogue, listed in catalogues.items():
            for entry in listed:
                for spelling in entry.spellings:
                    key = _key(spelling)
                    self._entries[key] = _Entry(catalogue, entry.name, spelling)
                    for other in _other_numbers(key) if catalogue != "competitor" else ():
                        self._entries.setdefault(other, self._entries[key])
        self._initials = {key[:1] for key in self._entries}
        spellings = (_key(entry.spelling) for entry in self._entries.values())
        self._long = [key for key in dict.fromkeys(spellings) if len(key) >= _MIN_FUZZY]
        self._longest = max(map(len, self._entries), default=0) + 2
        self._by_length = {
            length: [key for key in self._long if abs(len(key) - length) <= _edits(length)]
            for length in range(_MIN_FUZZY - 1, self._longest + 1)
        }
        self._prefixes = {key[:size] for key in self._entries for size in range(1, len(key) + 1)}

    def _nearest(self, key: str, words: str) -> tuple[str, int] | None:
        if key in self._entries:
            return key, 0
        if not (sized := self._by_length.get(len(key))):
            return None
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        near = process.extractOne(key, sized, scorer=OSA.distance, score_cutoff=_edits(len(key)))
        # "Strike" is no typo of Stripe, nor is "SOC 1" of "SOC 2".
        if near is None or _digits(key) != _digits(near[0]) or is_plain(words):
            return None
        return near[0], int(near[1])

    def lookup(self, words: str) -> tuple[Catalogue, str] | None:
        """The entry that a whole string names, as a typed field would give it."""
        near = self._nearest(_key(words), words)
        return None if near is None else self._entries[near[0]][:2]

    def _may_be_typo(self, word: str, key: str) -> bool:
        """Whether a word could be a misspelled name, or a part of one."""
        if key.isdigit() or len(key) > self._longest or not self._long or is_english(word):
            return False
        from rapidfuzz import process
        from rapidfuzz.distance import LCSseq

        shared = max(1, len(key) - 2)
        near = process.extractOne(key, self._long, scorer=LCSseq.similarity, score_cutoff=shared)
        return near is not None

    def _joined(self, text: str, words: Sequence[Token], indices: range) -> Iterator[int]:
        """As many of the indices, up or down, as have words that could be written as one name."""
        size = 0
        for at in indices:
            size += len(_key(words[at].text)) or 1
            if size > self._longest:
                return
            if at != indices.start:
                right = max(at, at - indices.step)
                gap = text[words[right - 1].end : words[right].start]
                if gap not in _JOINERS and gap != "'s ":
                    return
            yield at

    def _candidates(self, text: str, words: Sequence[Token]) -> Iterator[tuple[int, int]]:
        """The span of each run of words that may be a name."""
        keys = [_key(word.text) for word in words]
        for at, key in enumerate(keys):
            is_typo = self._may_be_typo(words[at].text, key)
            if not is_typo and key not in self._prefixes:
                continue
            lasts = list(self._joined(text, words, range(at, len(keys))))
            for first in self._joined(text, words, range(at, -1, -1)) if is_typo else [at]:
                for last in lasts if keys[first][:1] in self._initials else ():
                    start, end = words[first].start, words[last].end
                    if is_typo or _key(text[start:end]) in self._entries:
                        yield start, end
                    if text.startswith("'s", end) and self._is_possessive(text[start : end + 2]):
                        yield start, end + 2

    def _is_possessive(self, words: str) -> bool:
        """Whether the ending belongs to the name, as in "Lowe's"."""
        entry = self._entries.get(_key(words))
        return entry is not None and entry.spelling.endswith(("'s", "’s"))

    def find(self, text: str) -> list[Named]:
        # The nearest run that ends at a place, so that "a" before a name is not taken for a typo.
        best: dict[tuple[int, str], tuple[int, int]] = {}
        for start, end in self._candidates(text, _words(text)) if self._entries else ():
            if near := self._nearest(_key(text[start:end]), text[start:end]):
                match = near[1], start
                best[end, near[0]] = min(match, best.get((end, near[0]), match))
        matches = [
            (start, 2 * edits - len(key), end, self._entries[key])
            for (end, key), (edits, start) in best.items()
        ]
        found: list[Named] = []
        for start, _, end, (catalogue, name, spelling) in sorted(matches):
            is_free = not found or found[-1].end <= start
            if is_free and not _IS_HOMONYM[catalogue](text, start, end, spelling):
                found.append(Named(start, end, catalogue, name))
        return found


_IS_HOMONYM = {
    "competitor": homonyms.of_competitor,
    "feature": homonyms.of_feature,
    "missing": homonyms.of_feature,
    "product": homonyms.of_product,
}


@lru_cache(maxsize=64)
def names_of(vocabulary: Vocabulary) -> Names:
    features, missing = vocabulary.features, vocabulary.missing_features
    return Names({"feature": features, "missing": missing, "competitor": vocabulary.competitors})


@lru_cache(maxsize=64)
def products_of(vocabulary: Vocabulary) -> Names:
    """A tier's name, such as Growth, is an everyday word in lower case; a thing's name is not."""
    rates = Counter(each.prices[0][2:] for each in vocabulary.products if each.prices[0].period)
    things = [
        Name(each.name, tuple(spelling.lower() for spelling in each.spellings))
        for each in vocabulary.products
        if rates[each.prices[0][2:]] < 2
    ]
    return Names({"product": [*vocabulary.products, *things]})
