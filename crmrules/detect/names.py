"""Finds a ruleset's competitors and features in a text, misspelled or not."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import OSA

from crmrules.types.vocabulary import Vocabulary

Catalogue = Literal["competitor", "feature", "missing"]

_WORD = re.compile(r"[^\W_]+\+*")
_JOINER = re.compile(r"[ \n]?[-./&']?[ \n]?")
_MIN_FUZZY, _TWO_EDITS = 6, 12
_OBJECT_FOLLOWS = re.compile(
    r" (?:the|an?|your|our|my|this|that|these|it|them|us|me|to|in|out|up|of|on|by|with|enough)\b"
)
_DAY_OR_MONTH = re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|march|april|may|august")
_TIME_WORD = re.compile(
    r"(?i:\b(?:on|by|next|this|until|till|every|last|before|after|since|for|in)) $"
)


@dataclass(frozen=True)
class Named:
    start: int
    end: int
    catalogue: Catalogue
    name: str


@cache
def _dictionary() -> Container[str]:
    from spellchecker import SpellChecker

    words: Container[str] = SpellChecker(language="en").word_frequency.dictionary
    return words


def _is_plain(words: str) -> bool:
    return all(word.lower() in _dictionary() for word in _WORD.findall(words))


def _key(words: str) -> str:
    """A spelling without case, accents, spaces or punctuation."""
    folded = unicodedata.normalize("NFKD", words.casefold())
    return "".join(letter for letter in folded if letter.isalnum() or letter == "+")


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
        if len(key) < _MIN_FUZZY - 1:
            return None
        edits = 2 if len(key) >= _TWO_EDITS else 1
        near = process.extractOne(key, self._long, scorer=OSA.distance, score_cutoff=edits)
        # "Strike" is no typo of Stripe, nor is "SOC 1" of "SOC 2".
        if near is None or re.sub(r"\D", "", key) != re.sub(r"\D", "", near[0]) or _is_plain(words):
            return None
        return near[0], int(near[1])

    def lookup(self, words: str) -> tuple[Catalogue, str] | None:
        """The entry that a whole string names, as a typed field would give it."""
        near = self._nearest(_key(words), words)
        return None if near is None else self._entries[near[0]][:2]

    def find(self, text: str) -> list[Named]:
        words = list(_WORD.finditer(text)) if self._entries else []
        keys = [word[0].lower() if word[0].isascii() else _key(word[0]) for word in words]
        found: list[Named] = []
        for first, word in enumerate(words):
            if keys[first][:1] not in self._initials or (found and word.start() < found[-1].end):
                continue
            key, matches = "", []
            for last in range(first, len(words)):
                key += keys[last]
                gap = text[words[last - 1].end() : words[last].start()] if last > first else ""
                if len(key) > self._longest or not _JOINER.fullmatch(gap):
                    break
                end = words[last].end()
                if near := self._nearest(key, text[word.start() : end]):
                    matches.append((2 * near[1] - len(near[0]), end, self._entries[near[0]]))
            for _, end, (catalogue, name, spelling) in sorted(matches):
                if not _is_other_meaning(text, word.start(), end, catalogue, spelling):
                    found.append(Named(word.start(), end, catalogue, name))
                    break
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
