"""Picks the lines of the sources, and the customer's words, that a statement is held against."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crmrules.grounding import documents, words
from crmrules.grounding.words import Words
from crmrules.text import annotate

if TYPE_CHECKING:
    from crmrules.detect.model.meaning import Embedder

_LONGEST_LINE, _LONGEST_RECORD = 400, 160
_SHORTLIST = 96
"""So many lines are compared by meaning, so that a statement's cost has a bound."""
_MOST_LINES, _MOST_CHARACTERS = 4, 380
_BY_SITUATION, _BY_WORDS, _BY_NEIGHBOUR = 0.5, 0.3, 0.2
"""What counts beside likeness to the statement. An exception often stands next to its rule."""
_SITUATION_CHARACTERS, _BY_RECENCY = 220, 0.04


class Premise(NamedTuple):
    """A sentence of a source, or some fields of one of its records."""

    text: str
    about: Words
    identity: tuple[str, ...]
    """A later premise with the same identity is a newer state of the same thing."""
    origin: str


@lru_cache(maxsize=1024)
def premises_of(source: str, origin: str = "") -> tuple[Premise, ...]:
    found, records = list[Premise](), defaultdict(list)
    for line in documents.read(source).lines:
        if line.record and len(line.text) < _LONGEST_RECORD // 2:
            records[line.record].append(line.text)
        else:
            pieces = textwrap.wrap(line.text.lstrip("-•* "), _LONGEST_LINE)
            found += (Premise(piece, line.about, (piece,), origin) for piece in pieces)
    name = next((fields[0] for fields in records.values()), "")
    for path, fields in records.items():
        holder = path.rpartition("/")[2].partition(".")[0]
        for group in _grouped(fields):
            text = (f"{holder}: " * bool(holder) + "; ".join(group) + ".").replace("_", " ")
            keys = (field.partition(":")[0] for field in group[1:2])
            found.append(Premise(text, words.content(text), (name, path, group[0], *keys), origin))
    return tuple(found)


def _grouped(fields: Sequence[str]) -> Iterator[list[str]]:
    """A record in short runs of fields. Each starts with the first, which is usually its name."""
    group = [fields[0]]
    for field in fields[1:]:
        if len(group) > 1 and sum(map(len, group)) + len(field) > _LONGEST_RECORD:
            yield group
            group = [fields[0]]
        group.append(field)
    yield group


def sentences_of(text: str) -> list[str]:
    annotation = annotate(text)
    return [annotation.text[start:end] for start, end in annotation.sentences]


def situation(said: Sequence[str], statement: str, embedder: Embedder) -> str:
    """The customer's last sentence, and those before it that bear most on the statement."""
    if sum(map(len, said)) <= _SITUATION_CHARACTERS:
        return " ".join(said)
    scores = embedder.similarity([statement], said)[0] + _BY_RECENCY * np.arange(len(said))
    scores[-1] = np.inf
    return " ".join(said[at] for at in sorted(_best(scores, said, _SITUATION_CHARACTERS)))


def nearest(
    premises: Sequence[Premise], situation: str, statement: str, embedder: Embedder
) -> list[Premise]:
    """The few premises that bear most on a statement, in their own order."""
    own, asked = words.content(statement), words.content(situation)

    def shared(at: int) -> int:
        return 2 * len(own & premises[at].about) + len(asked & premises[at].about)

    places = sorted(nlargest(_SHORTLIST, range(len(premises)), key=shared))
    texts = [premises[at].text for at in places]
    by_statement, by_situation = embedder.similarity([statement, situation or statement], texts)
    scores = by_statement + _BY_SITUATION * by_situation
    scores += (
        _BY_WORDS * np.array([len(own & premises[at].about) for at in places]) / (len(own) + 2)
    )
    top = int(scores.argmax())
    scores += _BY_NEIGHBOUR * scores[top] * (abs(np.array(places) - places[top]) <= 1)
    best = _best(scores, texts, _MOST_CHARACTERS)[:_MOST_LINES]
    return [premises[places[at]] for at in sorted(best)]


def _best(scores: Sequence[float] | np.ndarray, texts: Sequence[str], room: int) -> list[int]:
    """The places of the texts that fit, from the highest score down. The best always fits."""
    chosen: list[int] = []
    for at in sorted(range(len(texts)), key=lambda at: -scores[at]):
        room -= len(texts[at])
        if chosen and room < 0:
            break
        chosen.append(at)
    return chosen
