"""Picks out of a draft the figures, quotations and identifiers that it asserts."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from crmrules.resolve.grounding import figures, identifiers, quotes, stances, words
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.identifiers import Identifier
from crmrules.resolve.grounding.words import Words
from crmrules.text import sentences
from crmrules.text.mask import Clean, clean
from crmrules.types.reading import Span

_TARGET = re.compile(r"(?:\]\(|href=[\"']?)(?:mailto:|tel:)?([^()\s\"'<>]{1,2000})")
_ITEM = re.compile(r"^ ?(?:[-*•]|\d{1,2}[.)]) ", re.MULTILINE)
_FEE = re.compile(r"\b([a-z]+) (?:fee|surcharge|penalty|charge(?= is| of|\W*$))\b", re.IGNORECASE)
_PRONOUN = re.compile(r"(?:It|They)(?:'s|'re| is| are) \w+ed (?:for|at|to|in) ")
_REACH = 200
_LINES_ABOVE = 6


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
    topic: Words = frozenset()
    """What its sentence, the lines above it and the customer's question are about."""

    @property
    def sentence(self) -> str:
        return self.before + self.text + self.after

    @property
    def fees(self) -> Words:
        """What a sum is a fee for, as in "the handling fee is X"."""
        if not self.figure or self.figure.kind not in ("money", "percent"):
            return frozenset()
        return words.content(" ".join(_FEE.findall(self.sentence))) & self.figure.near

    @property
    def subjects(self) -> Words:
        """The listed subjects that it is plainly said of: "the late fee is X", "an X warranty"."""
        beside = words.content(f"{self.before[-60:]} {' '.join(self.after.split()[:2])}")
        return beside & words.SUBJECTS & self.figure.near if self.figure else frozenset()


def _covers(spans: list[Span], at: int) -> bool:
    index = bisect_right(spans, at, key=lambda span: span[0]) - 1
    return index >= 0 and at < spans[index][1]


def _targets(original: str) -> Iterator[Assertion]:
    """Where links lead, which cleaning removes."""
    for target in _TARGET.finditer(original):
        for each in identifiers.find(target[1])[:1]:
            if each.form != "identifier":
                text = target[1][each.start : each.end]
                span = target.start(1) + each.start, target.start(1) + each.end
                yield Assertion(span, text, words.content(text), identifier=each)


def _quotations(tidy: Clean, spans: list[Span]) -> Iterator[Assertion]:
    for start, end in spans:
        before = tidy.text[max(0, start - _REACH) : start - 1].rpartition("\n")[2]
        if not stances.is_disowned(before.rpartition(". ")[2], tidy.text[end + 1 : end + _REACH]):
            quote = tidy.text[start:end]
            yield Assertion(tidy.original(start, end), quote, words.content(quote))


def _parts(sentence: str, wide: Words, title: str, question: str) -> list[Figure | Identifier]:
    codes = identifiers.find(sentence)
    skipped = [(code.start, code.end) for code in codes] + identifiers.terms(sentence)
    read = figures.find(sentence, skipped)
    figures.label(sentence, read, wide)
    for figure in read:
        # "It's $19" is said of what the title names, or else of what the customer asked about.
        if not figure.near or _PRONOUN.match(sentence):
            figures.entitle(figure, title or question * (len(read) == 1))
    return [*codes, *read]


def _statements(tidy: Clean, quoted: list[Span], customer: str) -> Iterator[Assertion]:
    items = len(_ITEM.findall(tidy.text))
    asked = words.content(customer[-_REACH:])
    above: list[Words] = []
    named: list[Words] = []
    lead = title = ""
    for start, end in sentences.split(tidy.text):
        sentence = tidy.text[start:end]
        question = customer if len(customer) < _REACH / 2 and not start else ""
        parts = _parts(sentence, frozenset().union(*above[-4:]), title, question)
        if tidy.text.endswith("\n\n", 0, start):
            named.clear()
        named += [words.content(p.key) for p in parts[:_LINES_ABOVE] if isinstance(p, Identifier)]
        topic = asked.union(*above, *named[-_LINES_ABOVE:])
        for part in parts:
            before = sentence[max(0, part.start - _REACH) : part.start]
            text, after = sentence[part.start : part.end], sentence[part.end : part.end + _REACH]
            figure, code = (part, None) if isinstance(part, Figure) else (None, part)
            if _covers(quoted, start + part.start) or stances.is_disowned(
                before, after, tidy.text[end : end + 100]
            ):
                continue
            if not (figure and stances.is_idle(figure, before, text, after)):
                span = tidy.original(start + part.start, start + part.end)
                about = words.content(f"{before} {after}")
                yield Assertion(
                    span, text, about, figure, code, before, after, lead, items, about | topic
                )
        lead = sentence[-_REACH:]
        above = [*above[-_LINES_ABOVE:], words.content(lead)]
        if not _ITEM.match(sentence) or sentence[0].isdigit():
            title = sentence if figures.is_title(sentence) else ""


def find(original: str, customer: str = "") -> list[Assertion]:
    """What a text asserts, in order. `customer` is the turn that it answers."""
    tidy = clean(original, customer)
    blocks = list(quotes.blocks(original))
    quoted = [span for span in quotes.find(tidy.text) if words.tokens(tidy.text[slice(*span)])]
    found = [*_targets(original), *_quotations(tidy, quoted), *_statements(tidy, quoted, customer)]
    found = [each for each in found if not _covers(blocks, each.span[0])]
    for start, end in blocks:
        found.append(
            Assertion((start, end), original[start:end], words.content(original[start:end]))
        )
    return sorted({each.span: each for each in found}.values(), key=lambda each: each.span)
