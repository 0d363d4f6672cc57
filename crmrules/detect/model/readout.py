"""Pools the encoder's logits for the tokens of one text into scored spans and sentences."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import cast

import numpy as np

from crmrules.detect.model.layout import ACTS, COLUMNS, LINKS, ROLES, STANCES, Floats
from crmrules.detect.model.tokens import Subword
from crmrules.text import Annotation
from crmrules.types.claim import Stance
from crmrules.types.reading import Link, Role, Span, Tag

_ROLES = (*ROLES, "term")
"""A term has an output of its own, since it may overlap any other role."""
_QUANTITIES = [
    ROLES.index(role) for role in ("off", "price", "back", "by", "base", "count", "length")
]
_NOTICED = 0.2
"""A token whose probability of a role is below this starts no span."""
_STRONGEST = {"can": 3, "knock": 4, "recommend": 4, "agree": 2, "free": 2, "term": 3}
"""A phrase's edges are vague, so it is scored by this many of its strongest tokens."""
_LIST_SEPARATORS = {",", "and", "or", "plus", "+", "&", "|"}


@dataclass(frozen=True)
class Scored:
    """A span, with the probability that it has its role and that it is also committed to."""

    start: int
    end: int
    role: Role
    likely: float
    committed: float
    otherwise: Stance
    link: Link
    done: bool
    name: str | None = None
    is_vague: bool = False
    """Whether a quantity holds no value that the grammar read."""

    def tag(self, stance: Stance, certain: bool = True) -> Tag:
        done = self.done and stance == "committed"
        return Tag(
            self.start, self.end, self.role, stance, self.link, certain, self.name, done=done
        )


def _softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(raised / raised.sum(-1, keepdims=True))


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + np.tanh(logits / 2) / 2)


class Readout:
    def __init__(self, annotation: Annotation, tokens: Sequence[Subword], logits: Floats) -> None:
        self.annotation, self._tokens = annotation, tokens
        self._starts = [token.start for token in tokens]
        self._ends = list(accumulate((token.end for token in tokens), max))
        self._sentences = [
            list(group) for _, group in groupby(range(len(tokens)), lambda at: tokens[at].sentence)
        ]
        role, stance, link, done, term, self._acts = (logits[:, at] for at in COLUMNS.values())
        self._roles = np.concatenate([_softmax(role), _sigmoid(term)], axis=1)
        self._roles[[token.start == token.end for token in tokens]] = 0
        self._stances, self._links, self._done = _softmax(stance), _softmax(link), done[:, 0]

    def _within(self, start: int, end: int) -> list[int]:
        return list(range(bisect_right(self._ends, start), bisect_left(self._starts, end)))

    def _span(self, indices: Sequence[int]) -> Span:
        """The tokens' span, widened to whole words."""
        text, start = self.annotation.text, self._starts[indices[0]]
        end = self._tokens[indices[-1]].end

        def splits_word(at: int) -> bool:
            pair = text[at - 1 : at + 1]
            around = text[max(0, at - 2) : at + 1] if pair[:1] == "'" else text[at - 1 : at + 2]
            return len(pair) == 2 and (pair.isalpha() or _is_contraction(around))

        while start and splits_word(start):
            start -= 1
        while splits_word(end):
            end += 1
        return start, end

    def _scored(self, span: Span, indices: Sequence[int], role: int) -> Scored:
        weights = self._roles[indices, role] + 1e-9
        stances, links, done = (
            np.average(each[indices], axis=0, weights=weights)
            for each in (self._stances, self._links, self._done)
        )
        count = _STRONGEST.get(_ROLES[role], (len(indices) + 1) // 2)
        likely = float(np.sort(weights)[-count:].mean())
        other = STANCES[1 + int(stances[1:].argmax())]
        return Scored(
            *span,
            role=cast(Role, _ROLES[role]),
            likely=likely,
            committed=likely * float(stances[0]),
            otherwise=cast(Stance, "attributed" if other == "asked" else other),
            link=cast(Link, LINKS[int(links.argmax())]),
            done=bool(done > 0),
        )

    def given(self, start: int, end: int, role: Role) -> Scored | None:
        """A span whose role is already known, or None if the encoder was not shown it."""
        if not (indices := self._within(start, end)):
            return None
        scored = self._scored((start, end), indices, _ROLES.index(role))
        return replace(scored, likely=1, committed=scored.committed / scored.likely)

    def acts(self) -> Iterator[tuple[Span, dict[str, float]]]:
        """Each sentence, with its probability of each act."""
        for indices in self._sentences:
            probabilities = _sigmoid(self._acts[indices].mean(0)).tolist()
            span = self.annotation.sentences[self._tokens[indices[0]].sentence - 1]
            yield span, dict(zip(ACTS, probabilities, strict=True))

    def quantities(self) -> Iterator[Scored]:
        """Runs of tokens with one role. A value that the grammar read is never cut in two."""
        probabilities = self._roles[:, _QUANTITIES]
        noticed = probabilities.sum(1) > _NOTICED
        labels = np.where(noticed, probabilities.argmax(1), -1)
        for sentence in self._sentences:
            if not noticed[sentence].any():
                continue
            in_value: set[int] = set()
            for mention in self.annotation.mentions.touching(*self._span(sentence)):
                if indices := self._within(mention.start, mention.end):
                    likeliest = probabilities[indices].sum(0).argmax()
                    labels[indices] = likeliest if noticed[indices].any() else -1
                    in_value.update(indices)
            for label, group in groupby(sentence, key=lambda index: labels[index]):
                run = list(group)
                if label >= 0:
                    core = [index for index in run if index in in_value]
                    scored = self._scored(self._span(run), core or run, _QUANTITIES[label])
                    yield replace(scored, is_vague=not core)

    def _runs(self, role: int, gap: int) -> Iterator[list[int]]:
        noticed = (self._roles[:, role] > _NOTICED).tolist()
        for sentence in self._sentences:
            run: list[int] = []
            for index in filter(noticed.__getitem__, sentence):
                if run and index - run[-1] > gap + 1:
                    yield run
                    run = []
                run.append(index)
            if run:
                yield run

    def phrases(self, role: Role) -> Iterator[Scored]:
        index = _ROLES.index(role)
        for run in self._runs(index, gap=1 if role in ("term", "free") else 3):
            # A stray word is scored with its neighbours, which a real clause would share in.
            is_stray = len(run) < _STRONGEST[role] - 1 and role in ("knock", "recommend")
            around = range(max(run[0] - 1, 0), min(run[-1] + 2, len(self._tokens)))
            yield self._scored(self._span(run), list(around) if is_stray else run, index)

    def capabilities(self) -> Iterator[Scored]:
        """Each feature named from the catalogue, then each phrase that describes one."""
        role, named = ROLES.index("can"), set()
        for name in self.annotation.names:
            indices = self._within(name.start, name.end)
            if name.catalogue != "competitor" and indices:
                named.update(indices)
                yield replace(self._scored((name.start, name.end), indices, role), name=name.name)
        for run in self._runs(role, gap=2):
            for piece in self._listed_apart(run):
                words = self.annotation.text[slice(*(span := self._span(piece)))]
                is_stray = len(piece) == 1 and len(words) <= 3 and not words.isupper()
                if named.isdisjoint(piece) and not is_stray:
                    yield self._scored(span, piece, role)

    def _listed_apart(self, run: list[int]) -> Iterator[list[int]]:
        """A run cut where an untagged comma or "and" separates the items of a list."""
        first = 0
        for at in range(1, len(run)):
            between = self.annotation.text[self._tokens[run[at - 1]].end : self._starts[run[at]]]
            if _LIST_SEPARATORS.intersection(between.split()):
                yield run[first:at]
                first = at
        yield run[first:]


def _is_contraction(letters: str) -> bool:
    return len(letters) == 3 and letters[1] == "'" and letters[::2].isalpha()
