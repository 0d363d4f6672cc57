"""Reduces wording to what it is about, by the lists in data/grounding.toml."""

import re
import tomllib
import unicodedata
from functools import lru_cache

from crmrules.resources import bundled

Words = frozenset[str]

_LISTS = tomllib.loads(bundled("data", "grounding.toml").read_text(encoding="utf-8"))
_WORD = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed)$")
_LABEL = re.compile(r"\b(?:ids?|zip|code|phone|last ?(?:4|four)|year|(?<!of )number)$")
_SPELLED_OUT = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not"}
_SPELLED_OUT |= {"'re": " are", "'ll": " will", "'ve": " have", "&": " and "}
_CONTRACTION = re.compile("|".join(_SPELLED_OUT), re.IGNORECASE | re.ASCII)
_PHRASES = re.compile(
    r"\b(?:(?P<return>(?:send|sent|bring|ship|mail|post|money)(?:[ -]\w+){0,2}[ -]back)"
    r"|(?P<setup>set[ -]up(?= fee| cost| charge))|(?P<discount>(?<=% )off)"
    r"|(?P<plusplan>(?-i:Plus)(?= (?:plan|tier|is|costs|has|includes|gives)|\W*$))"
    r"|(?P<checkin>check[ -]in)|(?P<checkout>check[ -]out))\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith(("ss", "us")) and len(word) > 3:
        word = word[:-1]
    word = _ENDING.sub("", word)
    if len(word) > 3 and (word[-1] == "e" or word[-1] == word[-2]) and word.isalpha():
        word = word[:-1]
    return word


def _heads(groups: list[str]) -> dict[str, str]:
    return {_stem(word): _stem(group.split()[0]) for group in groups for word in group.split()}


_PLAIN = frozenset(map(_stem, _LISTS["plain"].split()))
_HEADS = _heads(_LISTS["subjects"] + _LISTS["things"] + _LISTS["synonyms"])
SUBJECTS = frozenset(_heads(_LISTS["subjects"]).values())
THINGS = frozenset(_heads(_LISTS["things"]).values())
ANY_THING = _stem("unit")
"""What a field such as `quantity` counts."""
TERMS = frozenset(_LISTS["terms"].split())


def sense(word: str) -> str:
    """One spelling for a word, its inflections and its synonyms."""
    stem = _stem(word.lower())
    return _HEADS.get(stem, stem)


DISCOURSE = frozenset(map(sense, _LISTS["discourse"].split()))


CONTRASTS = tuple(frozenset(map(sense, group.split())) for group in _LISTS["contrasts"])
_EVENTS = {stem: f"on {head}" for stem, head in _heads(_LISTS["events"]).items()}
EVENTS = frozenset(_EVENTS.values())


def is_plain(word: str) -> bool:
    return _stem(word.lower()) in _PLAIN


def tokens(text: str) -> list[str]:
    """The words of a text, without case, accents or punctuation."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf"))
    return _WORD.findall(text.casefold())


@lru_cache(maxsize=1000)
def spaced(key: str) -> str:
    """`unitPrice` and `unit_price` as "unit price"."""
    return " ".join(tokens(_CAMEL.sub(" ", key)))


def verbatim(text: str) -> list[str]:
    """The words of a quotation. "Don't" and "do not" are the same."""
    return tokens(_CONTRACTION.sub(lambda found: _SPELLED_OUT[found[0].lower()], text))


def is_label(key: str) -> bool:
    """Whether a field's name says that its number names something, and measures nothing."""
    return bool(_LABEL.search(key))


@lru_cache(maxsize=50_000)
def _telling(word: str) -> bool:
    return len(word) > 3 if word.isdigit() else len(word) > 1 and not is_plain(word)


def content(text: str) -> Words:
    """The senses of the words that say what a text is about."""
    return _content(text) if len(text) > 200 else _remembered(text)


def _content(text: str) -> Words:
    text = _PHRASES.sub(lambda found: f" {found.lastgroup} ", text)
    telling = list(filter(_telling, tokens(text)))
    events = (_EVENTS.get(_stem(word)) for word in telling if not word.endswith("ing"))
    return frozenset([*map(sense, telling), *filter(None, events)])


_remembered = lru_cache(maxsize=20_000)(_content)


def names(text: str) -> Words:
    """The part of `content` that is written with a capital or a digit."""
    found = _WORD.findall(text)
    return frozenset(sense(word) for word in found if not word[0].islower() and _telling(word))
