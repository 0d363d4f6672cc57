"""Removes what a reader would not take as the writer's words, keeping track of offsets."""

import html
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import compress
from typing import NamedTuple

from crmrules.text.threads import quoted_spans
from crmrules.types.reading import Span

TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]{0,15})(?:\s[^<>=]{0,40}=[^<>]{0,2000}|\s*/?)>")
_LINE_TAGS = "br p div li tr h1 h2 h3 h4 h5 h6 ul ol table hr blockquote dt dd section"
_TAG_LEAVES = dict.fromkeys(_LINE_TAGS.split(), "\n") | {"td": " ", "th": " "}
_TAG_LEAVES |= dict.fromkeys(["s", "del", "strike"], "~~")
"""What stands in the cleaned text for each tag. Struck-out words are marked as in Markdown."""
_HIDDEN_TAGS = frozenset({"style", "script", "head", "blockquote"})
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,10});")
_MARKDOWN = re.compile(
    r"\*{2,}|`+|(?<![\w])_+(?=\w)|(?<=[^\s_])_+(?!\w)|(?<![\w*])\*(?=[^\s*])|(?<=[^\s*])\*(?![\w*])"
    r"|^[ \t]*(?:#{1,6}|>+)[ \t]|^[ \t|:]*[-=]{3}[-= \t|:]*$|\]\([^()\s]{1,500}\)|\\(?=[$%*_])"
    r"|\[(?=[^\[\]\n]{1,200}\]\([^()\s])",
    re.MULTILINE,
)
_MARKDOWN_SIGNS = ("*", "`", "_", "#", ">", "](", "\\", "--", "=")
"""Each mark holds one of these, and they are far quicker to look for."""
_ODD = re.compile(r"[^\n -~]")
_UNTIDY = re.compile(r"[^\n -%'-;=-~£€¥₹–—]")
"""An odd character, or the start of a tag or an entity."""
_SPARE_SPACE = re.compile(r" (?:(?<![^ \n] ) *| *+(?=\n))")
_WORD = re.compile(r"[^\W\d_]+")
_LOOKALIKES = str.maketrans("аеорсухіѕјАВЕКМНОРСТХοΟ", "aeopcyxisjABEKMHOPCTXoO")
_LOOKALIKE = re.compile(f"[{''.join(map(chr, _LOOKALIKES))}]")
_PLAIN = dict(zip("‘’ʼ´′“”„‐‑−", "'''''\"\"\"---", strict=True))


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


@cache
def _plain(letter: str) -> str:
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


def _erase_html(text: str, letters: list[str]) -> None:
    hidden: dict[str, list[int]] = {}
    spans: list[Span] = []
    for tag in TAG.finditer(text):
        name = tag[2].lower()
        left = _TAG_LEAVES.get(name, "")
        letters[tag.start() : tag.end()] = [*left] + [""] * (len(tag[0]) - len(left))
        # Only an element that is closed hides its content, so a stray tag loses nothing.
        if name in _HIDDEN_TAGS and not tag[1]:
            hidden.setdefault(name, []).append(tag.end())
        elif hidden.get(name):
            spans.append((hidden[name].pop(), tag.start()))
    at = 0
    while (start := text.find("<!--", at)) >= 0 and (at := text.find("-->", start)) >= 0:
        spans.append((start, at + 3))
    done = 0
    for start, end in sorted(spans):
        start, done = max(start, done), max(end, done)
        letters[start:done] = [""] * (done - start)


def _letters(text: str) -> list[str]:
    """For each letter, the plain one that a reader sees there, or none."""
    letters = list(text)
    for odd in _ODD.finditer(text):
        at = odd.start()
        letters[at] = _plain(odd[0])
        if text.startswith("\r\n", at):
            letters[at + 1] = ""
    for entity in _ENTITY.finditer(text):
        if len(meant := html.unescape(entity[0])) == 1:
            letters[entity.start() : entity.end()] = [_plain(meant)] + [""] * (len(entity[0]) - 1)
    if not text.isascii() and _LOOKALIKE.search(text):
        for word in _WORD.finditer(text):
            latin = word[0].translate(_LOOKALIKES)
            if latin != word[0] and latin.isascii():
                letters[word.start() : word.end()] = latin
    return letters


def _has_spare_space(text: str) -> bool:
    return text[:1] == " " or "  " in text or " \n" in text or "\n " in text


@lru_cache(maxsize=256)
def clean(text: str, customer: str = "") -> Clean:
    erased = quoted_spans(text, customer)
    if any(map(text.__contains__, _MARKDOWN_SIGNS)):
        erased += [mark.span() for mark in _MARKDOWN.finditer(text)]
    if not (erased or _UNTIDY.search(text) or _has_spare_space(text)):
        return Clean(text, range(len(text)), len(text))
    letters = _letters(text)
    if "<" in text:
        _erase_html(text, letters)
    for start, end in erased:
        letters[start:end] = [""] * (end - start)

    kept = "".join(letters)
    origins: Sequence[int] = range(len(text))
    if len(kept) < len(text):
        origins = tuple(compress(origins, letters))
    if _has_spare_space(kept):
        for spaces in _SPARE_SPACE.finditer(kept):
            for origin in origins[slice(*spaces.span())]:
                letters[origin] = ""
        kept, origins = "".join(letters), tuple(compress(range(len(text)), letters))
    return Clean(kept, origins, len(text))


def mask(text: str, customer: str = "") -> str:
    """The text at its own length, with quoted threads and markup blanked."""
    return clean(text, customer).masked()
