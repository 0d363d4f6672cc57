"""Labels spans with the kinds of claim that they make, for the adapter that tells kinds apart."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import crmrules
from crmrules import values
from crmrules.claims.wording import wording_of
from crmrules.resources import bundled
from crmrules.text import Annotation, annotate
from crmrules.types.reading import Span
from crmrules.types.wording import Wording
from training.conversations import Conversation, Mark, Turn

WRITTEN = bundled("data", "wording", "train", "kinds")
_ANSWERS, _JOINED = 0.5, 0.25
_COUNTERS = ("{}.", "Let's say {}.", "I can manage {}.", "The best I can offer is {}.", "{}, then.")
"""Replies that take their kind from the request alone."""


class Labelled(NamedTuple):
    wording: Wording
    kinds: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    """Kinds that the span may or may not be said to make, which are not learned from it."""


@dataclass
class Group:
    """Kinds that are declared together, and so are each other's hard negatives."""

    examples: dict[str, list[str]] = field(default_factory=dict)
    spans: list[Labelled] = field(default_factory=list)
    sentences: dict[str, frozenset[str]] = field(default_factory=dict)
    requests: dict[str, frozenset[str]] = field(default_factory=dict)
    """Written sentences of the agent's and of the customer's, with the kinds that they make."""


def _spans(annotation: Annotation, marks: dict[Span, Mark]) -> list[Span]:
    found = annotation.mentions.touching(0, len(annotation.text))
    return list(dict.fromkeys([*marks, *((v.start, v.end) for v in found), *annotation.clauses]))


def labelled(turn: Turn, asked: str) -> Iterator[Labelled]:
    """Each marked span, value and clause of a message."""
    annotation = annotate(turn.text)
    marks = {annotation.clean.cleaned(mark.start, mark.end): mark for mark in turn.marks}
    for start, end in _spans(annotation, marks):
        met = [mark for (a, b), mark in marks.items() if a < end and start < b]
        if end <= start or any(mark.role == "agree" for mark in met):
            continue
        terms = [mark for mark in met if mark.role == "term" and mark.value]
        kinds = frozenset(str(mark.value) for mark in terms if mark.stance != "negated")
        # A denial is no claim, but the words that it denies are those of one.
        is_part = annotation.clause_at(start) != (start, end)
        denied = frozenset(str(mark.value) for mark in terms if is_part) - kinds
        wording = wording_of(annotation, (start, end), "" if turn.is_customers else asked)
        yield Labelled(wording, *((kinds, denied) if len(kinds) < 2 else (frozenset(), kinds)))


def spans_of(conversation: Conversation) -> Iterator[Labelled]:
    asked = ""
    for turn in conversation.turns:
        if not turn.is_customers or turn.marks:
            yield from labelled(turn, asked)
        asked = turn.text if turn.is_customers else asked


def groups_of(conversations: Sequence[Conversation]) -> Iterator[Group]:
    for company, own in groupby(conversations, lambda each: each.company):
        if "terms" in company.labels:
            declared = crmrules.loads(company.rules).vocabulary.custom
            spans = [span for conversation in own for span in spans_of(conversation)]
            yield Group({kind.name: list(kind.phrases) for kind in declared}, spans)


def written_groups() -> Iterator[Group]:
    """The groups of data/wording/train/kinds, whose format data/wording/README.md describes."""
    for path in sorted(WRITTEN.glob("*.txt")):
        for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
            group = Group()
            for line in block.splitlines():
                name, _, sentences = line.partition(": ")
                kinds = frozenset({name} - {"none"})
                for sentence in sentences.split(" | "):
                    is_request = sentence.endswith("?")
                    (group.requests if is_request else group.sentences)[sentence] = kinds
                    if kinds and not is_request:
                        group.examples.setdefault(name, []).append(sentence)
            yield group


def _within(text: str, part: str, kinds: frozenset[str], asked: str = "") -> Iterator[Labelled]:
    """A part of a text that makes one claim or none, and its value if it has just one."""
    start = text.index(part)
    yield Labelled(Wording(text, (start, start + len(part)), asked), kinds)
    if len(found := values.find(part)) == 1:
        yield Labelled(Wording(text, (start + found[0].start, start + found[0].end), asked), kinds)


def augmented(group: Group, rng: random.Random) -> Iterator[Labelled]:
    """A group's spans. Its written sentences also answer its requests, and are joined in pairs.

    So a span is not taken for a claim because the question or the next clause is about one.
    """
    yield from group.spans
    for request, kinds in group.requests.items():
        yield from _within(request, request, kinds)
        for value in values.find(request)[:1] if kinds else ():
            said = request[value.start : value.end]
            reply = rng.choice(_COUNTERS).format(rng.choice((said, said.partition(" ")[0])))
            yield from _within(reply, reply, kinds, request)
    for sentence, kinds in group.sentences.items():
        asked = rng.choice([*group.requests, ""]) if rng.random() < _ANSWERS else ""
        yield from _within(sentence, sentence, kinds, asked)
    sentences = list(group.sentences)
    for _ in range(round(len(sentences) * _JOINED)):
        first, second = rng.sample(sentences, 2)
        left = first.removesuffix(".")
        right = second if second.startswith(("I ", "I'")) else second[0].lower() + second[1:]
        text = left + rng.choice((", and ", " and ", ", ", "; ", ", but ")) + right
        yield from _within(text, left, group.sentences[first])
        yield from _within(text, right, group.sentences[second])
