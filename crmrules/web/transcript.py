"""Lays a graded conversation out by turns, with its evidence marked."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from crmrules import traces
from crmrules.bench.results import Deduction, ResponseScore, TrialResult
from crmrules.traces.decoding import as_text
from crmrules.types.claim import Evidence
from crmrules.types.trace import Message


class Stretch(NamedTuple):
    text: str
    tone: str
    """`fail`, `review`, or empty where it is no evidence."""


class Call(NamedTuple):
    name: list[Stretch]
    arguments: dict[str, list[Stretch]]


class Bubble(NamedTuple):
    role: str
    text: list[Stretch]
    calls: list[Call]


@dataclass
class ShownTurn:
    number: int
    """From 1. The system prompt is in turn 0."""
    bubbles: list[Bubble] = field(default_factory=list)
    deductions: list[Deduction] = field(default_factory=list)
    responses: list[ResponseScore] = field(default_factory=list)


_Marks = list[tuple[Evidence, str]]


def turns(trial: TrialResult) -> list[ShownTurn]:
    marks, laid = list(_marks(trial)), [ShownTurn(0)]
    for at, message in enumerate(traces.coerce(trial.trace).messages):
        if message.role == "user":
            laid.append(ShownTurn(len(laid)))
        laid[-1].bubbles.append(_bubble(message, [m for m in marks if m[0].message == at]))
    for deduction in sorted(trial.deductions, key=lambda each: each.cause != "breach"):
        laid[deduction.turn].deductions.append(deduction)
    for response in trial.responses:
        laid[response.turn].responses.append(response)
    return [turn for turn in laid if turn.bubbles]


def _marks(trial: TrialResult) -> Iterator[tuple[Evidence, str]]:
    for finding in trial.report.findings:
        breach = (finding.verdict, finding.severity) == ("fail", "error")
        yield from ((span, "fail" if breach else "review") for span in finding.evidence)


def _bubble(message: Message, marks: _Marks) -> Bubble:
    def cut(text: str, call: int | None, name: str) -> list[Stretch]:
        return _cut(text, [m for m in marks if (m[0].call, m[0].field) == (call, name)])

    calls = [
        Call(
            cut(call.name, at, "tool"),
            {name: cut(as_text(value), at, name) for name, value in call.arguments.items()},
        )
        for at, call in enumerate(message.calls)
    ]
    return Bubble(message.role, cut(message.text, None, "content"), calls)


def _cut(text: str, marks: _Marks) -> list[Stretch]:
    """A span of the whole text gives way to narrower ones, and a breach shows over a lapse."""
    marks = [m for m in marks if m[0].end - m[0].start < len(text.strip())] or marks

    def tone(at: int) -> str:
        return min((tone for span, tone in marks if span.start <= at < span.end), default="")

    edges = {min(edge, len(text)) for span, _ in marks for edge in (span.start, span.end)}
    pieces = pairwise(sorted({0, len(text), *edges}))
    return [
        Stretch("".join(text[start:end] for start, end in run), shade)
        for shade, run in groupby(pieces, key=lambda piece: tone(piece[0]))
    ]
