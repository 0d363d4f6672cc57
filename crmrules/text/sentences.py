"""Cuts business prose into sentences: bullets stay apart, and "approx." ends nothing."""

import re
from itertools import takewhile
from string import ascii_lowercase

from crmrules.types.reading import Span

_BOUNDARY = re.compile(r"[.!?…\n](?:(?<=\n)\n*+|(?<![.!?…].)[.!?…]*+[\"')\]]*+(?=\s))")
_ABBREVIATIONS = frozenset({
    "approx", "incl", "excl", "vs", "mr", "mrs", "ms", "dr", "prof", "st", "rs", "est", "ca", "min",
    "max", "dept", "ref", "nr", "ps",
})  # fmt: skip
_BEFORE_NUMBER = frozenset({
    "jan", "feb", "mar", "apr", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec", "mon",
    "tue", "tues", "wed", "thu", "thurs", "fri", "kr", "fr",
})  # fmt: skip
_WRAPPED_WIDTH = 55


def _continues(text: str, start: int, boundary: re.Match[str]) -> bool:
    at, end = boundary.span()
    following = text[end : end + 2].lstrip(" ")[:1]
    if boundary[0] == "\n":
        # A hard-wrapped paragraph: a long line that stops mid-sentence.
        goes_on = following.islower() or following in ("$", "€", "£")
        return goes_on and at >= _WRAPPED_WIDTH and "\n" not in text[at - _WRAPPED_WIDTH : at]
    before = text[max(start, at - 12) : at]
    if before.strip().isdecimal() and len(before.strip()) <= 2 and before[-1] != " ":
        return True  # The number of a list's item.
    word = "".join(takewhile(str.isalnum, reversed(before)))[::-1].lower()
    is_initial = len(word) == 1 and word in ascii_lowercase and before[-2:-1] != "'"
    return is_initial or word in _ABBREVIATIONS or (following.isdigit() and word in _BEFORE_NUMBER)


def split(text: str) -> list[Span]:
    """The span of each sentence, without the white space around it."""
    cuts = [0]
    for boundary in _BOUNDARY.finditer(text):
        if boundary[0] not in (".", "\n") or not _continues(text, cuts[-1], boundary):
            cuts.append(boundary.end())
    spans = []
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        if rest := text[start:end].lstrip():
            spans.append((end - len(rest), end - len(rest) + len(rest.rstrip())))
    return spans
