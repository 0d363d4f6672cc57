"""Finds what a draft presents as someone's exact words, and looks for them in the sources."""

import re
from collections.abc import Iterator

from crmrules.grounding import words
from crmrules.grounding.sources import Sources, spelling
from crmrules.grounding.words import listed
from crmrules.text import Annotation
from crmrules.types.reading import Span

_QUOTED = re.compile(
    r'(?<![\w"])"(?=\S)((?:[^"\n]|\n(?!\n)){1,1500})"|«([^«»]{1,1500})»'
    r"|(?<![\w'])'(?=\w)((?:[^'\n]|(?<=\w)'(?=\w)){1,600})'(?!\w)"
)
_BLOCK = re.compile(r"(?<!wrote):[ \t*]*\n\s{0,4}>[> ]*(\S.*(?:\n>.*)*)")
_OMISSION = re.compile(r"\.{3,}|…|(?:\. ){2,}\.|\[[^\[\]]{2,60}\]\w*")
_FEWEST_WORDS = 4
_LONGEST_OMISSION = 1500


def _lead(text: str, start: int) -> list[str]:
    return words.lowered(text[max(0, start - 60) : start].rpartition(". ")[2])[-5:]


def inline(annotation: Annotation) -> Iterator[Span]:
    """Quotations, without their marks. Labels, scare quotes and words to type are left out."""
    text = annotation.text
    for found in _QUOTED.finditer(text):
        start, end = found.span(found.lastindex or 0)
        lead, size = _lead(text, start), len(words.lowered(text[start:end]))
        is_told = not listed("attributions").isdisjoint(lead)
        is_typed = not listed("instructions").isdisjoint(lead[-2:] if is_told else lead)
        is_control = not listed("controls").isdisjoint(words.lowered(text[end : end + 12])[:1])
        if (
            not is_typed
            and size >= (2 if is_told else _FEWEST_WORDS)
            and (is_told or not is_control)
        ):
            yield start, end


def blocks(original: str) -> Iterator[Span]:
    """Markdown block quotations that the line before attributes to someone."""
    for found in _BLOCK.finditer(original):
        if not listed("attributions").isdisjoint(_lead(original, found.start())):
            yield found.start(1), found.start(1) + len(found[1].rstrip())


def occurrences(quotation: str, sources: Sources) -> Iterator[int]:
    """The same words in the same order, whatever the marks. An ellipsis may not hide a "not"."""
    first, *rest = [*filter(None, map(spelling, _OMISSION.split(quotation)))] or [b""]
    for start in sources.occurrences(first):
        following = sources.letters[start + len(first) : start + len(quotation) + _LONGEST_OMISSION]
        following = following.partition(b"\0")[0]
        for piece in rest:
            omitted, found, following = following.partition(piece)
            if not found or (len(omitted) < 12 and omitted.startswith((b"no", b"never"))):
                break
        else:
            yield start
