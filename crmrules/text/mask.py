"""Removes what a reader would not take as the writer's words, keeping track of offsets."""

import html
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, compress, pairwise
from typing import NamedTuple

from crmrules.text.threads import ERASED, quoted_spans
from crmrules.text.tokens import tokenize
from crmrules.types.reading import Span

TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]{0,15})(?:\s[^<>=]{0,40}=[^<>]{0,2000}|\s*/?)>")
_LINE_TAGS = "br p div li tr h1 h2 h3 h4 h5 h6 ul ol table hr blockquote dt dd section"
_TAG_LEAVES = dict.fromkeys(_LINE_TAGS.split(), "\n") | {"td": " ", "th": " "}
_TAG_LEAVES |= dict.fromkeys(["s", "del", "strike"], "~~")
"""What stands in the cleaned text for each tag. Struck-out words are marked as in Markdown."""
_HIDDEN_TAGS = frozenset({"style", "script", "head"})
_MAIL_CLIENTS_MARKS = ('type="cite"', "type='cite'", "type=cite", "gmail_quote")
"""Attributes by which a `<blockquote>` says that it holds someone else's words."""
ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,10});")
_MARKDOWN = re.compile(
    r"\*{2,}|`+|(?<![\w])_+(?=\w)|(?<=[^\s_])_+(?!\w)|(?<![\w*])\*(?=[^\s*])|(?<=[^\s*])\*(?![\w*])"
    r"|^[ \t]*(?:#{1,6}|>+)[ \t]|^[ \t|:]*[-=]{3}[-= \t|:]*$|\]\([^()\s]{1,500}\)|\\(?=[$%*_])"
    r"|\[(?=[^\[\]\n]{1,200}\]\([^()\s])",
    re.MULTILINE,
)
_SPARE_SPACE = re.compile(r" (?:(?<![^ \n] ) *| *+(?=\n))")
LOOKALIKES = str.maketrans("аеорсухіѕјАВЕКМНОРСТХοΟ", "aeopcyxisjABEKMHOPCTXoO")
_PLAIN = dict(zip("‘’ʼ´′“”„‐‑−", "'''''\"\"\"---", strict=True))
_PLAIN |= {"Õ": "'", "Û": "€"}  # How Windows shows the ’ and € of a Mac, as in "canÕt".


class Clean(NamedTuple):
    """A text without threads, markup or odd characters, and the way back to the original."""

    text: str
    origins: Sequence[int]
    original_length: int

    def original(self, start: int, end: int) -> Span:
        return self.origins[start], self.origins[end - 1] + 1

    def cleaned(self, start: int, end: int) -> Span:
        return bisect_left(self.origins, start), bisect_left(self.origins, end)

    @property
    def is_aligned(self) -> bool:
        """Whether nothing was removed before the last letter, so that offsets are the same."""
        return not self.origins or self.origins[-1] == len(self.text) - 1

    def masked(self) -> str:
        if self.is_aligned:
            return self.text.ljust(self.original_length)
        letters = [" "] * self.original_length
        for letter, origin in zip(self.text, self.origins, strict=True):
            letters[origin] = letter
        return "".join(letters)


@lru_cache(maxsize=4096)
def plain_letter(letter: str) -> str:
    category = unicodedata.category(letter)
    if letter in "\n\r\u2028\u2029\x85":
        return "\n"
    if letter.isspace() or category in ("Cc", "Cs"):
        return " "
    if category == "Cf" or letter == "\ufe0f":
        return ""
    folded = unicodedata.normalize("NFKC", letter)
    keep = len(folded) != 1 or category == "No"
    return _PLAIN.get(letter, letter if keep else folded)


def _erase_html(text: str, letters: list[str]) -> list[bool]:
    """Erases tags and what they hide, and says of each character whether it is block-quoted."""
    opened: dict[str, list[re.Match[str]]] = {}
    hidden: list[Span] = []
    depth = [0] * len(text)
    for tag in TAG.finditer(text):
        name = tag[2].lower()
        left = _TAG_LEAVES.get(name, "")
        letters[tag.start() : tag.end()] = [*left] + [""] * (len(tag[0]) - len(left))
        # Only an element that is closed hides its content, so a stray tag loses nothing.
        if name in (*_HIDDEN_TAGS, "blockquote") and not tag[1]:
            opened.setdefault(name, []).append(tag)
        elif opened.get(name):
            opening = opened[name].pop()
            if name in _HIDDEN_TAGS or any(mark in opening[0] for mark in _MAIL_CLIENTS_MARKS):
                hidden.append((opening.end(), tag.start()))
            else:
                depth[opening.end()] += 1
                depth[tag.start()] -= 1
    at = 0
    while (start := text.find("<!--", at)) >= 0 and (at := text.find("-->", start)) >= 0:
        hidden.append((start, at + 3))
    _erase(letters, hidden)
    return list(map(bool, accumulate(depth)))


def _erase(letters: list[str], spans: Iterable[Span]) -> None:
    done = 0
    for start, end in sorted(spans):
        start, done = max(start, done), max(end, done)
        letters[start:done] = [""] * (done - start)


def _letters(text: str) -> list[str]:
    """For each letter, the plain one that a reader sees there, or none."""
    letters = list(map(plain_letter, text))
    for at, pair in enumerate(pairwise(text), 1) if "\r" in text else ():
        if pair == ("\r", "\n"):
            letters[at] = ""
    for entity in ENTITY.finditer(text):
        if len(meant := html.unescape(entity[0])) == 1:
            letters[slice(*entity.span())] = [plain_letter(meant)] + [""] * (len(entity[0]) - 1)
    for word in () if text.isascii() else tokenize(text):
        latin = word.text.translate(LOOKALIKES)
        if latin != word.text and latin.isascii():
            letters[word.start : word.end] = latin
    return letters


def _kept(letters: list[str]) -> Clean:
    text, places = "".join(letters), range(len(letters))
    origins = places if len(text) == len(letters) else tuple(compress(places, letters))
    return Clean(text, origins, len(letters))


@lru_cache(maxsize=256)
def clean(text: str, customer: str = "") -> Clean:
    letters = _letters(text)
    blockquoted = _erase_html(text, letters) if "<" in text else []
    visible = "".join(letter or ERASED for letter in letters)
    _erase(letters, quoted_spans(visible, html.unescape(customer), blockquoted))
    _erase(letters, (mark.span() for mark in _MARKDOWN.finditer(text)))
    spaced = _kept(letters)
    for spaces in _SPARE_SPACE.finditer(spaced.text):
        for origin in spaced.origins[slice(*spaces.span())]:
            letters[origin] = ""
    return _kept(letters)


def mask(text: str, customer: str = "") -> str:
    """The text at its own length, with quoted threads and markup blanked."""
    return clean(text, customer).masked()
