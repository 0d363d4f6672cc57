"""Finds a ruleset's competitors and features in a text, misspelled or not."""

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import cache, lru_cache
from itertools import compress, count
from typing import Literal, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

from crmrules.detect.cutting import Words, cut
from crmrules.memo import WordMemo
from crmrules.types.vocabulary import Vocabulary

Catalogue = Literal["competitor", "feature", "missing"]

_WORD = re.compile(r"([^\W_]++\+*+)")
_NO_DIGIT = re.compile(r"\D+")
_JOINER = re.compile(r"[ \n]?[-./&']?[ \n]?")
_MIN_FUZZY, _TWO_EDITS = 6, 12
_CLIPPED = frozenset({"ll", "ve", "isn", "hasn", "wasn", "couldn", "wouldn", "shouldn"})
"""What is left where `_WORD` cuts "we'll" or "isn't" in two."""
_OBJECT_FOLLOWS = re.compile(
    r" (?:the|an?|your|our|my|this|that|these|it|them|us|me|to|in|out|up|of|on|by|with|enough)\b"
)
_DAY_OR_MONTH = re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|march|april|may|august")
_TIME_WORD = re.compile(
    r"(?i:\b(?:on|by|next|this|until|till|every|last|before|after|since|for|in)) $"
)


class Named(NamedTuple):
    start: int
    end: int
    catalogue: Catalogue
    name: str


@cache
def _dictionary() -> Container[str]:
    from spellchecker import SpellChecker

    words: Container[str] = SpellChecker(language="en").word_frequency.dictionary
    return words


_IS_ODD = WordMemo(lambda word: word not in _dictionary() and word not in _CLIPPED)


def _is_plain(words: str) -> bool:
    return not any(_IS_ODD[word.lower()] for word in _WORD.findall(words))


def _key(words: str) -> str:
    """A spelling without case, accents, spaces or punctuation."""
    folded = unicodedata.normalize("NFKD", words.casefold())
    return "".join(letter for letter in folded if letter.isalnum() or letter == "+")


def _digits(key: str) -> str:
    return _NO_DIGIT.sub("", key)


def _edits(length: int) -> int:
    return 2 if length >= _TWO_EDITS else 1


class Names:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._entries: dict[str, tuple[Catalogue, str, str]] = {}
        self._add("feature", vocabulary)
        self._add("missing", vocabulary)
        self._add("competitor", vocabulary)
        self._initials = {key[:1] for key in self._entries}
        spellings = (_key(spelling) for _, _, spelling in self._entries.values())
        self._long = [key for key in dict.fromkeys(spellings) if len(key) >= _MIN_FUZZY]
        self._longest = max(map(len, self._entries), default=0) + 2
        self._by_length = {
            length: [key for key in self._long if abs(len(key) - length) <= _edits(length)]
            for length in range(_MIN_FUZZY - 1, self._longest + 1)
        }
        self._prefixes = {key[:size] for key in self._entries for size in range(1, len(key) + 1)}
        self._digits = {_digits(key) for key in self._long}
        self._is_in_longer = WordMemo(
            lambda key: any(key in other and len(other) > len(key) + 1 for other in self._long)
        )
        self._could_be_slip = lru_cache(maxsize=4096)(self._is_within_a_name)

    def _add(self, catalogue: Catalogue, vocabulary: Vocabulary) -> None:
        listed = {
            "competitor": vocabulary.competitors,
            "feature": vocabulary.features,
            "missing": vocabulary.missing_features,
        }[catalogue]
        for entry in listed:
            for spelling in entry.spellings:
                key, found = _key(spelling), (catalogue, entry.name, spelling)
                self._entries[key] = found
                if catalogue != "competitor":
                    other_number = key[:-1] if key.endswith("s") and len(key) > 5 else key + "s"
                    self._entries.setdefault(other_number, found)

    def _nearest(self, key: str, words: str) -> tuple[str, int] | None:
        if key in self._entries:
            return key, 0
        if not (sized := self._by_length.get(len(key))):
            return None
        near = process.extractOne(key, sized, scorer=OSA.distance, score_cutoff=_edits(len(key)))
        # "Strike" is no typo of Stripe, nor is "SOC 1" of "SOC 2".
        if near is None or _digits(key) != _digits(near[0]) or _is_plain(words):
            return None
        return near[0], int(near[1])

    def lookup(self, words: str) -> tuple[Catalogue, str] | None:
        """The entry that a whole string names, as a typed field would give it."""
        near = self._nearest(_key(words), words)
        return None if near is None else self._entries[near[0]][:2]

    def _is_within_a_name(self, key: str) -> bool:
        """Whether a word could be a misspelled name, or a part of one."""
        if not key.isalpha() and not any(_digits(key) in other for other in self._digits):
            return False
        shared = max(0, len(key) - 2)
        near = process.extractOne(key, self._long, scorer=LCSseq.similarity, score_cutoff=shared)
        return near is not None

    def _joined(self, text: str, words: Words, keys: list[str], indices: range) -> Iterator[int]:
        """As many of the indices, up or down, as have words that could be written as one name."""
        size = 0
        for at in indices:
            size += len(keys[at]) or 1
            if size > self._longest:
                return
            if at != indices.start:
                right = max(at, at - indices.step)
                if not _JOINER.fullmatch(text, words.ends[right - 1], words.starts[right]):
                    return
            yield at

    def _candidates(self, text: str, words: Words) -> Iterator[tuple[int, int, str]]:
        """The first word, the last word and the key of each run that may be a name."""
        lowered = list(map(str.lower, words.words))
        keys = lowered
        if not "".join(lowered).isascii():
            keys = [word if word.isascii() else _key(word) for word in lowered]
        exact: set[int] = set()
        for first in compress(count(), map(self._prefixes.__contains__, keys)):
            key, last = keys[first], first
            while key in self._prefixes:
                if key in self._entries and (
                    first == last or last in self._joined(text, words, keys, range(first, last + 1))
                ):
                    exact.update(() if self._is_in_longer[key] else range(first, last + 1))
                    yield first, last, key
                last += 1
                key += keys[last] if last < len(keys) else " "

        # Only runs with a word that may be a slip are compared: no English word or numeral is one.
        for odd in compress(count(), map(_IS_ODD.__getitem__, lowered if self._long else ())):
            if odd in exact or keys[odd].isdigit() or len(keys[odd]) > self._longest:
                continue
            if not self._could_be_slip(keys[odd]):
                continue
            lasts = list(self._joined(text, words, keys, range(odd, len(keys))))
            for first in self._joined(text, words, keys, range(odd, -1, -1)):
                if keys[first][:1] in self._initials:
                    key = "".join(keys[first:odd])
                    for last in lasts:
                        if len(key := key + keys[last]) > self._longest:
                            break
                        yield first, last, key

    def find(self, text: str) -> list[Named]:
        words = cut(_WORD, text if self._entries else "")
        # The nearest run that ends at a place, so that "a" before a name is not taken for a slip.
        best: dict[tuple[int, str], tuple[int, int]] = {}
        for first, last, key in self._candidates(text, words):
            start, end = words.starts[first], words.ends[last]
            if near := self._nearest(key, text[start:end]):
                match = near[1], start
                best[end, near[0]] = min(match, best.get((end, near[0]), match))
        matches = [
            (start, 2 * edits - len(key), end, self._entries[key])
            for (end, key), (edits, start) in best.items()
        ]
        found: list[Named] = []
        for start, _, end, (catalogue, name, spelling) in sorted(matches):
            is_free = not found or found[-1].end <= start
            if is_free and not _is_other_meaning(text, start, end, catalogue, spelling):
                found.append(Named(start, end, catalogue, name))
        return found


def _is_other_meaning(text: str, start: int, end: int, catalogue: Catalogue, spelling: str) -> bool:
    """Whether these words are the everyday ones that a name happens to share."""
    words = text[start:end]
    if catalogue != "competitor":
        return spelling.isupper() and not words[:2].isupper() and _is_plain(words)
    if words.islower() and not spelling.islower():
        return _is_plain(words)
    before = text[max(0, start - 8) : start]
    if _DAY_OR_MONTH.fullmatch(words.lower()):
        return bool(_TIME_WORD.search(before) or re.match(r",? \d", text[end : end + 3]))
    opens_sentence = before.rstrip(" ")[-1:] in ("", ".", "!", "?", "\n")
    return opens_sentence and bool(_OBJECT_FOLLOWS.match(text, end)) and _is_plain(words)


@lru_cache(maxsize=64)
def names_of(vocabulary: Vocabulary) -> Names:
    return Names(vocabulary)
