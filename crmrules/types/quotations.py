"""Turns evidence into sentences with the deciding words marked, for any format."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from crmrules.types.claim import Evidence

_LONGEST = 600


class MarkedText(NamedTuple):
    text: str
    marked: bool


class Quotation(NamedTuple):
    place: str
    """Such as `message 1, call 0, body`."""
    pieces: tuple[MarkedText, ...]


def pieces(text: str, spans: Iterable[tuple[int, int]]) -> tuple[MarkedText, ...]:
    """The whole text, cut where the spans start and end. Spans may overlap, in any order."""
    cut, at = [], 0
    for start, end in sorted(spans):
        start, end = max(start, at), min(end, len(text))
        if start < end:
            cut += [MarkedText(text[at:start], False), MarkedText(text[start:end], True)]
            at = end
    cut.append(MarkedText(text[at:], False))
    runs = groupby((piece for piece in cut if piece.text), key=lambda piece: piece.marked)
    return tuple(MarkedText("".join(piece.text for piece in run), marked) for marked, run in runs)


def excerpts(evidence: Iterable[Evidence]) -> list[Quotation]:
    """One excerpt for each sentence, however many spans fall in it."""
    stretches: list[_Stretch] = []
    for span in evidence:
        stretch = _Stretch(
            place(span),
            span.start - len(span.before),
            span.before + span.text + span.after,
            [(span.start, span.start + len(span.text))],
        )
        if not any(earlier.absorb(stretch) for earlier in stretches[-8:]):
            stretches.append(stretch)
    return [stretch.excerpt() for stretch in stretches]


def place(span: Evidence) -> str:
    if span.call is None:
        return f"message {span.message}"
    return f"message {span.message}, call {span.call}, {span.field}"


@dataclass
class _Stretch:
    place: str
    start: int
    text: str
    marks: list[tuple[int, int]]

    def absorb(self, other: "_Stretch") -> bool:
        """Joins two stretches if they overlap and agree there, which redacted ones may not."""
        first, second = (self, other) if self.start <= other.start else (other, self)
        tail = first.text[second.start - first.start :]
        agree = tail.startswith(second.text) or second.text.startswith(tail)
        if self.place != other.place or not tail or not agree:
            return False
        self.start, self.text = first.start, first.text + second.text[len(tail) :]
        self.marks += other.marks
        return True

    def excerpt(self) -> Quotation:
        cut = pieces(self.text, ((a - self.start, b - self.start) for a, b in self.marks))
        return Quotation(self.place, tuple(MarkedText(shortened(p.text), p.marked) for p in cut))


def shortened(text: str, longest: int = _LONGEST) -> str:
    """The text, or its two ends if it is too long to read."""
    if len(text) <= longest:
        return text
    kept = longest // 3
    return f"{text[:kept]} [{len(text) - 2 * kept:,} more characters] {text[-kept:]}"
