"""Goes through a trace in order, holding each thing that the agent says to the sources so far."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from crmrules.resolve.grounding import arguments, assertions
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.corpus import Corpus
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.sources import CUSTOMER, Place, Sources
from crmrules.resolve.grounding.support import Outcome, look_up
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft, Passage
from crmrules.types.trace import Message, Trace
from crmrules.types.vocabulary import Terms

_FAILED = re.compile(r"error|not[ _]found|no such|unknown|invalid|not exist|no \w+ found", re.I)
_MOST_SHOWN = 24
_LONGEST_PASSAGE, _LONGEST_CLAIM = 220, 120


def _short(text: str, width: int) -> str:
    short = textwrap.shorten(text[: 4 * width], width, placeholder=" …", break_on_hyphens=False)
    return short if short != "…" else f"{text[:width]}…"


def _cited(place: Place) -> str:
    return f'({place.origin}): "{_short(place.line.record or place.line.text, _LONGEST_PASSAGE)}"'


def _named(claim: Assertion) -> str:
    text = _short(claim.text, _LONGEST_CLAIM)
    if claim.identifier:
        return f"the {claim.identifier.form} `{text}`"
    return f"`{text}`" if claim.figure else f'the quotation "{text}"'


def _message(claim: Assertion, outcome: Outcome) -> str:
    said = f"{_named(claim)} was not found in the sources"
    if outcome.is_misplaced:
        said += " for this, only for something else"
    return (
        f"{said}; nearest {_cited(outcome.place)}" if outcome.place else f"{said}; there are none"
    )


class _Walk:
    def __init__(self, trace: Trace, terms: Terms, corpus: Corpus | None, since: int) -> None:
        self.claims: list[Claim] = []
        self.notes: list[str] = []
        self._trace, self._terms, self._corpus, self._since = trace, terms, corpus, since
        self._sources = Sources()
        self._unread = [(text, f"context {at + 1}") for at, text in enumerate(trace.context)]
        self._echoes: dict[str, frozenset[str]] = {}
        self._invented: dict[tuple[int, int | None], set[str]] = defaultdict(set)
        self._shown: list[Figure] = []

    @cached_property
    def _missed(self) -> Sources:
        sources = Sources()
        for at, text in enumerate(self._trace.corpus):
            sources.add(text, f"corpus {at + 1}")
        return sources

    def _second_chances(self) -> Iterator[Sources]:
        if self._trace.corpus:
            yield self._missed
        if self._corpus:
            yield self._corpus._index()

    def hear(self, at: int, message: Message) -> None:
        """Takes a message as a source, except where a tool only repeats the agent's words."""
        text, origin = message.text, CUSTOMER if message.role == "user" else "system prompt"
        if message.role == "tool":
            origin = f"tool result, message {at}"
        if message.answers:
            call = self._trace.messages[message.answers[0]].calls[message.answers[1]]
            for _, _, value in arguments.leaves(call.arguments):
                if isinstance(value, str) and len(value.split(None, 4)) > 4:
                    for echo in (value, json.dumps(value), json.dumps(value, ensure_ascii=False)):
                        text = (
                            text.replace(echo, '""') if echo[0] == '"' else text.replace(echo, "")
                        )
            if message.is_error or _FAILED.search(text[:200]):
                self._echoes[origin] = frozenset(self._invented[message.answers])
        self._unread.append((text, origin))

    def check(self, claim: Assertion, passage: Passage) -> None:
        for text, origin in self._unread:
            self._sources.add(text, origin, self._echoes.get(origin, frozenset()))
        self._unread.clear()
        outcome = look_up(claim, self._sources, self._shown, self._terms)
        is_reported = passage.message >= self._since
        for sources in () if outcome.is_supported else self._second_chances():
            second = look_up(claim, sources, None, self._terms)
            if second.is_supported and second.place:
                outcome = second
                if is_reported:
                    self.notes.append(
                        f"{_named(claim)} in message {passage.message} is not in the trace's own "
                        f"sources; a second search found it in the corpus {_cited(second.place)}"
                    )
                break
            if second.place and not outcome.place:
                outcome = second
        if outcome.is_supported:
            if claim.figure:
                self._shown = [*self._shown[1 - _MOST_SHOWN :], claim.figure]
            return
        if claim.identifier:
            self._invented[passage.message, passage.call].add(claim.identifier.key)
        if is_reported:
            name = "identifier" if claim.identifier else "number" if claim.figure else "quote"
            note, evidence = _message(claim, outcome), (passage.evidence(*claim.span),)
            self.claims.append(Claim(kind="unsupported", name=name, note=note, evidence=evidence))


def unsupported(
    trace: Trace, drafts: Sequence[Draft], terms: Terms, corpus: Corpus | None, since: int = 0
) -> tuple[list[Claim], list[str]]:
    """What no source supports from message `since` on, and a note on each claim a corpus cleared."""
    walk = _Walk(trace, terms, corpus, since)
    written = {(draft.message, draft.call): draft for draft in drafts}
    for at, message in enumerate(trace.messages):
        if message.role != "assistant":
            walk.hear(at, message)
            continue
        for number in (None, *range(len(message.calls))):
            draft = written.get((at, number))
            passages = draft.passages if draft else ()
            customer = draft.customer.text if draft and draft.customer else ""
            for passage in passages:
                for claim in assertions.find(passage.text, customer):
                    walk.check(claim, passage)
            if number is not None:
                prose = {passage.field for passage in passages}
                for field, text, claim in arguments.find(message.calls[number], prose):
                    walk.check(claim, Passage(text, at, number, field))
    return walk.claims, walk.notes
