"""Labels spans with the kinds of claim that they make, for the adapter that tells kinds apart."""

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
                    group.spans += [Labelled(wording, kinds) for wording in _whole(sentence)]
                    if kinds:
                        group.examples.setdefault(name, []).append(sentence)
            yield group


def _whole(sentence: str) -> Iterator[Wording]:
    """A sentence that makes one claim or none, and its value if it has just one."""
    yield Wording(sentence, (0, len(sentence)))
    if len(found := values.find(sentence)) == 1:
        yield Wording(sentence, (found[0].start, found[0].end))
