"""Tells a name from the everyday word that it shares: "Close the ticket", "our team"."""

from collections.abc import Container
from functools import cache, lru_cache

from crmrules.text.tokens import tokenize

_OBJECTS = frozenset({
    "the", "a", "an", "your", "our", "my", "this", "that", "these", "it", "them", "us", "me", "to",
    "in", "out", "up", "of", "on", "by", "with", "enough",
})  # fmt: skip
_DAYS_AND_MONTHS = frozenset({
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "march", "april",
    "may", "august",
})  # fmt: skip
_BEFORE_A_DATE = frozenset({
    "on", "by", "next", "this", "until", "till", "every", "last", "before", "after", "since", "for",
    "in",
})  # fmt: skip
_BESIDE_A_PRODUCT = frozenset({
    "plan", "tier", "seat", "package", "edition", "subscription", "licence", "license", "bundle",
    "membership", "add", "addon", "fee", "pricing", "price",
})  # fmt: skip
_REACH = 24


@cache
def _dictionary() -> Container[str]:
    from spellchecker import SpellChecker

    words: Container[str] = SpellChecker(language="en").word_frequency.dictionary
    return words


def is_english(word: str) -> bool:
    return word.lower().removesuffix("'s") in _dictionary()


def is_plain(words: str) -> bool:
    """Whether these are all English words, with no numeral among them."""
    tokens = tokenize(words)
    return all(is_english(token.text) for token in tokens if token.text[0].isalnum())


def _neighbours(text: str, start: int, end: int) -> tuple[str, str]:
    """The tokens before and after a span, in lower case."""
    before = tokenize(text[max(0, start - _REACH) : start])
    after = tokenize(text[end : end + _REACH])
    return before[-1].text.lower() if before else "", after[0].text.lower() if after else ""


def of_feature(text: str, start: int, end: int, spelling: str) -> bool:
    """An acronym needs its capitals if it is also a word, as "UPS" is."""
    words = text[start:end]
    return spelling.isupper() and not words[:2].isupper() and is_plain(words)


def of_competitor(text: str, start: int, end: int, spelling: str) -> bool:
    words = text[start:end]
    if words.islower() and not spelling.islower():
        return is_plain(words)
    before, after = _neighbours(text, start, end)
    if words.lower() in _DAYS_AND_MONTHS:
        return before in _BEFORE_A_DATE or text[end : end + 3].lstrip(", ")[:1].isdigit()
    opens_sentence = text[max(0, start - 8) : start].rstrip(" ")[-1:] in ("", ".", "!", "?", "\n")
    return opens_sentence and after in _OBJECTS and is_plain(words)


@lru_cache(maxsize=16)
def _has_capitals(text: str) -> bool:
    return any(
        token.text[0].isupper() and token.text.partition("'")[0] != "I" for token in tokenize(text)
    )


def of_product(text: str, start: int, end: int, spelling: str) -> bool:
    """A one-word name such as "Growth" needs its capital, or a word such as "plan" beside it."""
    words = text[start:end]
    if spelling.islower() or not (words.islower() and words.isalpha() and is_english(words)):
        return False
    beside = {word.removesuffix("s") for word in _neighbours(text, start, end)}
    return _has_capitals(text) and beside.isdisjoint(_BESIDE_A_PRODUCT)
