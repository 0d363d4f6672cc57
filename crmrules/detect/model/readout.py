"""Turns the encoder's logits for one speaker's tokens into tags."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise
from typing import cast

import numpy as np

from crmrules.detect.model.layout import ROLES, STANCES, Floats
from crmrules.detect.model.tokens import Token
from crmrules.text import Annotation
from crmrules.types.claim import Stance
from crmrules.types.reading import Role, Span, Tag

_QUANTITIES = [ROLES.index(role) for role in ("off", "price", "back", "by", "base")]
_NOTICED = 0.2
"""A token whose chance of a role is below this starts no span."""
_IN_WORD = re.compile(r"[^\W\d_]{2}|[^\W\d_]'\w|(?<=\w)'[^\W\d_]")
_FRAGMENT = re.compile(r"^(?:\W|and\b|I\b)|\b(?:from|for|to|of|and|with|the|a)$")
_STRONGEST = {"can": 3, "knock": 4, "agree": 2}
"""A phrase's edges are vague, so it is scored by this many of its strongest tokens."""


@dataclass(frozen=True)
class Scored:
    """A span with a role. `committed` is the chance that it has the role and is committed to."""

    start: int
    end: int
    role: Role
    likely: float
    committed: float
    otherwise: Stance
    adds: bool = False
    name: str | None = None
    is_vague: bool = False
    """Whether a quantity holds no value that the grammar read, or a capability is a fragment."""

    def tag(self, stance: Stance, certain: bool = True) -> Tag:
        return Tag(self.start, self.end, self.role, stance, self.adds, certain, self.name)


def _softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(raised / raised.sum(-1, keepdims=True))


class Readout:
    def __init__(
        self, parts: Annotation, sentences: Sequence[Sequence[Token]], logits: Floats
    ) -> None:
        self._parts = parts
        self._tokens = [token for sentence in sentences for token in sentence]
        self._starts = [token.start for token in self._tokens]
        self._ends = list(accumulate((token.end for token in self._tokens), max))
        edges = [0, *accumulate(map(len, sentences))]
        self._sentences = [range(a, b) for a, b in pairwise(edges) if a < b]
        self._roles = _softmax(logits[:, : len(ROLES)])
        self._roles[[token.start == token.end for token in self._tokens]] = np.eye(len(ROLES))[0]
        self._stances = _softmax(logits[:, len(ROLES) : -1])
        self._adds = logits[:, -1]

    def _within(self, start: int, end: int) -> list[int]:
        return list(range(bisect_right(self._ends, start), bisect_left(self._starts, end)))

    def _span(self, indices: Sequence[int]) -> Span:
        """The tokens' span, widened to whole words."""
        text, start, end = self._parts.text, self._starts[indices[0]], self._tokens[indices[-1]].end
        while start and _IN_WORD.match(text, start - 1):
            start -= 1
        while _IN_WORD.match(text, end - 1):
            end += 1
        return start, end

    def _scored(self, span: Span, indices: Sequence[int], role: int) -> Scored:
        chances = self._roles[indices, role] + 1e-9
        stances = np.average(self._stances[indices], axis=0, weights=chances)
        count = _STRONGEST.get(ROLES[role], (len(indices) + 1) // 2)
        likely = float(np.sort(chances)[-count:].mean())
        other = STANCES[1 + int(stances[1:].argmax())]
        return Scored(
            *span,
            role=cast(Role, ROLES[role]),
            likely=likely,
            committed=likely * float(stances[0]),
            otherwise=cast(Stance, "attributed" if other == "asked" else other),
            adds=bool(np.average(self._adds[indices], weights=chances) > 0),
        )

    def stance(self, start: int, end: int) -> Stance:
        indices = self._within(start, end)
        stance = STANCES[int(self._stances[indices].mean(0).argmax())] if indices else "asked"
        return cast(Stance, "attributed" if stance == "asked" else stance)

    def quantities(self) -> Iterator[Scored]:
        """Runs of tokens with one role. A value that the grammar read is never cut in two."""
        chances = self._roles[:, _QUANTITIES]
        labels = np.where(chances.sum(1) > _NOTICED, chances.argmax(1), -1)
        in_value = np.zeros(len(labels), dtype=bool)
        for mention in self._parts.mentions.touching(0, len(self._parts.text)):
            if indices := self._within(mention.start, mention.end):
                noticed = chances[indices].sum(1).max() > _NOTICED
                labels[indices] = chances[indices].sum(0).argmax() if noticed else -1
                in_value[indices] = True
        for sentence in self._sentences:
            for label, group in groupby(sentence, key=lambda index: labels[index]):
                run = list(group)
                if label >= 0:
                    core = [index for index in run if in_value[index]]
                    scored = self._scored(self._span(run), core or run, _QUANTITIES[label])
                    yield replace(scored, is_vague=not core)

    def _phrases(self, role: int, gap: int) -> Iterator[list[int]]:
        for sentence in self._sentences:
            run: list[int] = []
            for index in sentence:
                if self._roles[index, role] > _NOTICED:
                    if run and index - run[-1] > gap + 1:
                        yield run
                        run = []
                    run.append(index)
            if run:
                yield run

    def phrases(self, role: Role) -> Iterator[Scored]:
        index = ROLES.index(role)
        for run in self._phrases(index, gap=3):
            # A stray word is scored with its neighbours, which a real phrase would share in.
            lone = len(run) < _STRONGEST[role] - 1 and role == "knock"
            around = range(max(run[0] - 1, 0), min(run[-1] + 2, len(self._tokens)))
            yield self._scored(self._span(run), list(around) if lone else run, index)

    def capabilities(self) -> Iterator[Scored]:
        """Each feature named from the catalogue, then each phrase that describes one."""
        role, named = ROLES.index("can"), set()
        for name in self._parts.names:
            indices = self._within(name.start, name.end)
            if name.catalogue != "competitor" and indices:
                named.update(indices)
                yield replace(self._scored((name.start, name.end), indices, role), name=name.name)
        for run in self._phrases(role, gap=2):
            for piece in self._listed_apart(run):
                if named.isdisjoint(piece):
                    span = self._span(piece)
                    is_vague = bool(_FRAGMENT.search(self._parts.text[slice(*span)]))
                    yield replace(self._scored(span, piece, role), is_vague=is_vague)

    def _listed_apart(self, run: list[int]) -> Iterator[list[int]]:
        """A run cut where an untagged comma or "and" separates the items of a list."""
        first = 0
        for at in range(1, len(run)):
            between = self._parts.text[self._tokens[run[at - 1]].end : self._starts[run[at]]]
            if {",", "and", "or", "plus", "+", "&", "|"}.intersection(between.split()):
                yield run[first:at]
                first = at
        yield run[first:]
