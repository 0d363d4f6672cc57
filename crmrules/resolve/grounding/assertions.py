"""Picks out of a draft the figures, quotations and identifiers that it asserts."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from crmrules.detect import sentences
from crmrules.detect.mask import clean
from crmrules.resolve.grounding import figures, identifiers, quotes, stances, words
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.identifiers import Identifier
from crmrules.resolve.grounding.words import Words
from crmrules.types.reading import Span

_TARGET = re.compile(r"(?:\]\(|href=[\"']?)(?:mailto:|tel:)?([^()\s\"'<>]{1,2000})")
_ITEM = re.compile(r"^ ?(?:[-*•]|\d{1,2}[.)]) ", re.MULTILINE)
_REACH = 200


@dataclass(frozen=True)
class Assertion:
    span: Span
    """Its place in the untouched text."""
    text: str
    about: Words
    figure: Figure | None = None
    identifier: Identifier | None = None
    """With neither this nor a figure, it is a quotation."""
    before: str = ""
    after: str = ""
    """With `before`, the rest of its sentence."""
    lead: str = ""
    """The sentence before."""
    items: int = 0
    """How many list items the draft has."""


def _covers(spans: list[Span], at: int) -> bool:
    index = bisect_right(spans, at, key=lambda span: span[0]) - 1
    return index >= 0 and at < spans[index][1]


def _hidden(original: str) -> Iterator[Assertion]:
    """What cleaning removes, though the reader sees or follows it."""
    for start, end in quotes.blocks(original):
        yield Assertion((start, end), original[start:end], words.content(original[start:end]))
    for target in _TARGET.finditer(original):
        for each in identifiers.find(target[1])[:1]:
            if each.form != "identifier":
                text = target[1][each.start : each.end]
                span = target.start(1) + each.start, target.start(1) + each.end
                yield Assertion(span, text, words.content(text), identifier=each)


def find(original: str, customer: str = "") -> list[Assertion]:
    """What a text asserts, in order."""
    tidy = clean(original, customer)
    text, items = tidy.text, len(_ITEM.findall(tidy.text))
    found = list(_hidden(original))
    blocks = [each.span for each in found if not each.identifier]
    quoted = [span for span in quotes.find(text) if words.tokens(text[slice(*span)])]
    for start, end in quoted:
        before = text[max(0, start - _REACH) : start - 1].rpartition("\n")[2].rpartition(". ")[2]
        if not stances.is_disowned(before, text[end + 1 : end + _REACH]):
            quote = text[start:end]
            found.append(Assertion(tidy.original(start, end), quote, words.content(quote)))
    wide: list[Words] = []
    lead = ""
    for start, end in sentences.split(text):
        sentence = text[start:end]
        codes = identifiers.find(sentence)
        skipped = [(code.start, code.end) for code in codes] + identifiers.terms(sentence)
        read = figures.find(sentence, skipped)
        figures.label(sentence, read, frozenset().union(*wide))
        parts: list[Figure | Identifier] = [*codes, *read]
        for part in parts:
            before = sentence[max(0, part.start - _REACH) : part.start]
            written, after = sentence[part.start : part.end], sentence[part.end : part.end + _REACH]
            span = tidy.original(start + part.start, start + part.end)
            if _covers(quoted, start + part.start) or stances.is_disowned(before, after):
                continue
            figure, code = (part, None) if isinstance(part, Figure) else (None, part)
            if not (figure and stances.is_idle(figure, before, written, after)):
                about = words.content(f"{before} {after}")
                found.append(
                    Assertion(span, written, about, figure, code, before, after, lead, items)
                )
        lead = sentence[-_REACH:]
        wide = [*wide[-3:], words.content(lead)]
    kept = [each for each in found if each.span in blocks or not _covers(blocks, each.span[0])]
    return sorted(kept, key=lambda each: each.span)
