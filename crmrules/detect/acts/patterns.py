"""Compiles and matches the cue lists of data/acts/cues.toml, whose head explains the notation."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache

from crmrules.detect.acts.words import Sentence
from crmrules.resources import bundled

CUES_FILE = bundled("data", "acts", "cues.toml")

MOST_CUES = 20
"""How many matches in one sentence are worth weighing, where each needs a look at all of it."""

Range = tuple[int, int]
"""The first word of a match, and the one after its last."""

_PIECE = re.compile(r"<\w+>|\.\.\.?|!\(|[()|?^$_]|[^\s()|?^$<]+")
_ANY_WORD = r"(?:[^ ,][^ ]* )"
_NOTATION = {
    "(": "(?:",
    "!(": "(?!",
    ")": ")",
    "|": "|",
    "?": "?",
    "_": _ANY_WORD,
    "..": _ANY_WORD + "{0,4}?",
    "...": r"(?:[^ ]+ ){0,14}?",
    "^": r"(?:\A|(?<=, ))",
    "$": r"(?=, |\Z)",
}


@cache
def _lists() -> dict[str, str]:
    files = (CUES_FILE, bundled("data", "scope", "cues.toml"))
    lists = tomllib.loads("\n".join(file.read_text(encoding="utf-8") for file in files))
    return {name: "|".join(text.strip().splitlines()) for name, text in lists.items()}


def _translate(piece: re.Match[str]) -> str:
    word = piece[0]
    if word.startswith("<"):
        return _expression(word[1:-1])
    spelled = re.escape(word).replace(r"\*", "[^ ]*").replace(r"\#", r"\d[^ ]*")
    return _NOTATION.get(word) or f"(?:{spelled} )"


@cache
def _expression(name: str) -> str:
    return f"(?:{''.join(map(_translate, _PIECE.finditer(_lists()[name])))})"


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(r"(?<![^ ])" + _expression(name))


def matches(name: str, sentence: Sentence, first: int = 0, last: int = -1) -> Iterator[Range]:
    """Each match of a cue list among a sentence's words from `first` up to `last`."""
    offsets = sentence.offsets
    for match in _pattern(name).finditer(sentence.plain, offsets[first], offsets[last]):
        if match[0]:
            yield sentence.position(match.start()), sentence.position(match.end())


def outside(name: str, exceptions: str, sentence: Sentence) -> Iterator[Range]:
    """The matches of one list that no match of another touches."""
    found = list(matches(name, sentence))
    taken = {at for each in matches(exceptions, sentence) for at in range(*each)} if found else ()
    return (each for each in found if not any(at in taken for at in range(*each)))


def has(name: str, sentence: Sentence, first: int = 0, last: int = -1) -> bool:
    return next(matches(name, sentence, first, last), None) is not None


def starts(name: str, sentence: Sentence, at: int) -> bool:
    """Whether a cue begins at a word."""
    return _pattern(name).match(sentence.plain, sentence.offsets[at]) is not None


def is_word(name: str, word: str) -> bool:
    return _pattern(name).fullmatch(f"{word} ") is not None


def remainder(sentence: Sentence, *names: str) -> list[str]:
    """The words that no cue of these lists covers."""
    covered = {at for name in names for found in matches(name, sentence) for at in range(*found)}
    return [word.text for at, word in enumerate(sentence.words) if at not in covered]
