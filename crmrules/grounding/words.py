"""The word lists of data/grounding.toml, and the words by which two texts are compared."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache

from crmrules.resources import bundled
from crmrules.text import Token, stem, tokenize

Words = frozenset[str]

_DATA = tomllib.loads(bundled("data", "grounding.toml").read_text(encoding="utf-8"))
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SHORTEST_NUMBER = 3
_RATES = {"weekly": "weekly", "monthly": "monthly", "yearly": "annual"}
"""These tell two prices apart, though their stems do not."""


@cache
def listed(name: str) -> Words:
    """A list's words, as they are written."""
    return frozenset(_DATA["lists"][name].split())


def _heads(name: str) -> dict[str, str]:
    lines = [[stem(word) for word in line.split()] for line in _DATA[name]]
    return {word: line[0] for line in lines for word in line}


SUBJECTS = frozenset(_heads("subjects").values())
THINGS = _heads("things")
_SAME = _heads("synonyms") | _heads("subjects")
_EVENTS = {word: f"{head} date" for word, head in _heads("events").items()}
EVENTS = frozenset(_EVENTS.values())
_PLAIN = frozenset(map(stem, listed("plain")))
MULTIPLES = {stem(word): size for word, size in _DATA["multiples"].items()}
SHORTENED: dict[str, str] = _DATA["shortened"]
UNITS: dict[str, tuple[str, float]] = {
    name: (dimension, size)
    for dimension, units in _DATA["units"].items()
    for names, size in units.items()
    for name in names.split()
}


@lru_cache(maxsize=65536)
def concept(word: str) -> str:
    """The stem that a word shares with its synonyms, or "" if it tells nothing apart."""
    if not word.isalnum():
        return concept(word.partition("'")[0]) if "'" in word else ""
    if word.isdigit():
        return word if len(word) >= _SHORTEST_NUMBER else ""
    if word.lower() in _RATES:
        return _RATES[word.lower()]
    root = stem(word)
    is_plain = root in _PLAIN or word.lower() in UNITS or len(word) == 1
    return _SAME.get(root) or ("" if is_plain else root)


def concepts(tokens: Sequence[Token]) -> Words:
    """A compound also counts as one word, so that "stand-by" is "standby"."""
    texts = [token.text for token in tokens]
    found = {concept(text) for text in texts}
    found |= {_EVENTS.get(stem(text), "") for text in texts if concept(text) in SUBJECTS}
    for a, link, b in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if link.text == "-" and a.end + 1 == b.start and (a.text + b.text).isalpha():
            found.add(concept(a.text + b.text))
    return frozenset(found - {""})


def content(text: str) -> Words:
    return concepts(tokenize(text))


def lowered(text: str) -> list[str]:
    return [token.text.lower() for token in tokenize(text) if token.text[0].isalnum()]


@lru_cache(maxsize=4096)
def of_key(key: str) -> tuple[str, ...]:
    """The words of a field's name, in `snake_case` or `camelCase`."""
    return tuple(lowered(_HUMP.sub(" ", key)))


CONTRASTS = [SUBJECTS, *map(content, _DATA["contrasts"])]
"""Sets of words of which a figure belongs to one only."""
