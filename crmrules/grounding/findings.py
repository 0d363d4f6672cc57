"""Looks in the corpus for what a trace's sources lack, and words the claim if it is not there."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from crmrules.claims.conversation import Conversation
from crmrules.errors import excerpt
from crmrules.grounding import words
from crmrules.grounding.sources import Place, Sources
from crmrules.grounding.statements import Statement
from crmrules.grounding.support import Outcome, look_up
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage


class Gap(NamedTuple):
    """A statement that the trace's own sources do not support."""

    statement: Statement
    outcome: Outcome
    passage: Passage
    asked: str
    """The customer's turn that it answers."""


def _indexed(passages: Iterable[tuple[str, str]]) -> Sources:
    sources = Sources()
    for text, origin in passages:
        sources.add(text, origin)
    return sources


@lru_cache(maxsize=8)
def _missed(corpus: tuple[str, ...]) -> Sources:
    return _indexed((text, f"passage {at + 1}") for at, text in enumerate(corpus))


def _cited(place: Place) -> str:
    return f'{place.origin}: "{excerpt(place.line.text)[1:-1]}"'


def _named(statement: Statement) -> str:
    text = excerpt(statement.text, 120)
    if statement.form == "quote":
        return f'the quotation "{text[1:-1]}"'
    return text if statement.figure else f"the {statement.form} {text}"


def settle(gap: Gap, sources: Sources, conversation: Conversation) -> Claim | None:
    """The claim to raise, or None with a note if a corpus holds the statement."""
    statement, outcome, passage, asked = gap
    figure, about = statement.figure, statement.about | words.content(statement.text)
    corpora = [_missed(conversation.trace.corpus)]
    if conversation.corpus:
        query = " ".join([statement.text, *statement.before, *statement.after, asked[-200:]])
        corpora.append(_indexed(conversation.corpus.search(query)))
    for corpus in corpora:
        is_supported, place, *_ = look_up(statement, corpus)
        topic = statement.about | words.content(asked)
        if is_supported and place and (not figure or place.line.about & topic):
            note = f"{_named(statement)} in message {passage.message} was cleared by a second "
            note += f"search, of the corpus, which found it in {_cited(place)}"
            conversation.notes[note] = None
            return None
    nearest = (each.nearest(about, figure) for each in (sources, *corpora))
    best = max(filter(None, nearest), key=lambda each: len(about & each.line.about), default=None)
    note = f"{_named(statement)} was not found in the sources"
    if outcome.is_misplaced:
        note += ", which have it only for something else"
    if place := outcome.place or best:
        note += f"; the nearest passage is from {_cited(place)}"
    else:
        note += ", which have nothing like it"
    name = statement.form if statement.form in ("number", "quote") else "identifier"
    evidence, certain = (passage.evidence(*statement.span),), outcome.is_certain
    return Claim(kind="unsupported", name=name, certain=certain, note=note, evidence=evidence)
