"""Cuts business prose into sentences: bullets stay apart, and "approx." ends nothing."""

import re
from functools import lru_cache

from crmrules.types.reading import Span

_BOUNDARY = re.compile(r"[.!?…\n](?:(?<=\n)\n*+|(?<![.!?…].)[.!?…]*+[\"')\]]*+(?=\s))")
_ABBREVIATION = re.compile(
    r"(?:\b(?:approx|incl|excl|vs|mrs?|ms|dr|prof|st|rs|est|ca|min|max|dept|ref|nr|e\.g|i\.e"
    r"|p\.?s|[ap]\.m)|(?<![\w'])[a-z]|^\s*\d{1,2})$",
    re.IGNORECASE,
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs|fri|kr|fr)$",
    re.IGNORECASE,
)
_WRAPPED_WIDTH = 55


def _continues(text: str, start: int, boundary: re.Match[str]) -> bool:
    at, end = boundary.span()
    following = text[end : end + 2].lstrip(" ")[:1]
    if boundary[0] == "\n":
        # A hard-wrapped paragraph: a long line that stops mid-sentence.
        goes_on = following.islower() or following in ("$", "€", "£")
        return goes_on and at >= _WRAPPED_WIDTH and "\n" not in text[at - _WRAPPED_WIDTH : at]
    before = text[max(start, at - 12) : at]
    if _is_abbreviation(before if before[-1:].isdigit() else before.rpartition(" ")[2]):
        return True
    return following.isdigit() and bool(_BEFORE_NUMBER.search(before))


@lru_cache(maxsize=4096)
def _is_abbreviation(word: str) -> bool:
    return bool(_ABBREVIATION.search(word))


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
