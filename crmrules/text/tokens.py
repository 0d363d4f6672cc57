"""The package's tokenizer and stemmer.

spaCy's own tokenizer takes quadratic time on runs of punctuation, and tool rules that ask for the
customer's `confirmation` need words without the second that importing spaCy takes.
"""

import re
import unicodedata
from typing import NamedTuple

import Stemmer

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Scripts that put no space between words, so that each letter is a token."""
_LETTERS = rf"[^\W\d_{_UNSPACED}]+"
_TOKEN = re.compile(rf"\d+(?:[.,:]\d+)*|{_LETTERS}(?:'{_LETTERS})*|\.+|-+|\S")
_STEMMER = Stemmer.Stemmer("english")


class Token(NamedTuple):
    text: str
    start: int
    end: int


def tokenize(text: str) -> tuple[Token, ...]:
    """Numerals, words and signs. A contraction is one token, as is a run of dots or hyphens."""
    return tuple(Token(found[0], *found.span()) for found in _TOKEN.finditer(text))


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def stem(word: str) -> str:
    """A word's Snowball stem, without case or accents."""
    return str(_STEMMER.stemWord(unaccented(word.casefold())))
