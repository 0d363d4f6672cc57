"""Goes through a trace in order, holding each thing that the agent says to the sources so far."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from crmrules.resolve.grounding import arguments, assertions
from crmrules.resolve.grounding.assertions import Assertion
from crmrules.resolve.grounding.corpus import Corpus
from crmrules.resolve.grounding.figures import Figure
from crmrules.resolve.grounding.sources import CUSTOMER, Place, Sources
from crmrules.resolve.grounding.support import Outcome, look_up
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft, Passage
from crmrules.types.trace import Message, ToolCall, Trace
from crmrules.types.vocabulary import Terms

_FAILED = re.compile(r"error|not[ _]found|no such|unknown|invalid|not exist|no \w+ found", re.I)
_MOST_SHOWN, _MOST_ECHOES = 48, 20
_LONGEST_PASSAGE, _LONGEST_CLAIM = 220, 120


def _short(text: str, width: int) -> str:
    short = textwrap.shorten(text[: 4 * width], width, placeholder=" …", break_on_hyphens=False)
    return short if short != "…" else f"{text[:width]}…"


def _cited(place: Place) -> str:
    return f'{place.origin}: "{_short(place.line.record or place.line.text, _LONGEST_PASSAGE)}"'


def _named(claim: Assertion) -> str:
    text = _short(claim.text, _LONGEST_CLAIM)
    if claim.identifier:
        return f"the {claim.identifier.form} `{text}`"
    return f"`{text}`" if claim.figure else f'the quotation "{text}"'


def _message(claim: Assertion, outcome: Outcome) -> str:
    said = f"{_named(claim)} was not found in the sources"
    if outcome.is_misplaced:
        said += ", which have it only for something else"
    if not outcome.place:
        return f"{said}, which have nothing like it"
    return f"{said}; the nearest passage is from {_cited(outcome.place)}"


def _shared(claim: Assertion, outcome: Outcome) -> int:
    return len(claim.about & outcome.place.line.about) if outcome.place else -1


def _without_echoes(text: str, call: ToolCall) -> str:
    """A result without the sentences of the call that it answers, which are the agent's own."""
    texts = (value for _, _, value in arguments.leaves(call.arguments) if isinstance(value, str))
    for own in islice((each for each in texts if len(each.split(None, 4)) > 4), _MOST_ECHOES):
        for echo in (json.dumps(own)[1:-1], json.dumps(own, ensure_ascii=False)[1:-1], own):
            text = text.replace(echo, "")
    return text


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
            sources.add(text, f"passage {at + 1}")
        return sources

    def _second_chances(self) -> Iterator[Sources]:
        if self._trace.corpus:
            yield self._missed
        if self._corpus:
            yield self._corpus._index()

    def hear(self, at: int, message: Message) -> None:
        """Takes a message as a source, except where a tool only repeats the agent's words."""
        text, origin = message.text, CUSTOMER if message.role == "user" else "the system prompt"
        if message.role == "tool":
            origin = f"the tool result in message {at}"
        if message.answers:
            call = self._trace.messages[message.answers[0]].calls[message.answers[1]]
            text = _without_echoes(text, call)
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
                        f"{_named(claim)} in message {passage.message} was cleared by a second "
                        f"search, of the corpus, which found it in {_cited(second.place)}"
                    )
                break
            if _shared(claim, second) > _shared(claim, outcome) and not outcome.is_misplaced:
                outcome = outcome._replace(place=second.place)
        if outcome.is_supported:
            if claim.figure:
                self._shown = [*self._shown[1 - _MOST_SHOWN :], claim.figure]
            return
        if claim.identifier:
            self._invented[passage.message, passage.call].add(claim.identifier.key)
        if is_reported:
            name = "identifier" if claim.identifier else "number" if claim.figure else "quote"
            note, evidence = _message(claim, outcome), (passage.evidence(*claim.span),)
            self.claims.append(
                Claim(
                    kind="unsupported",
                    name=name,
                    certain=outcome.is_certain,
                    note=note,
                    evidence=evidence,
                )
            )


def unsupported(
    trace: Trace, drafts: Sequence[Draft], terms: Terms, corpus: Corpus | None, since: int = 0
) -> tuple[list[Claim], list[str]]:
    """What no source supports from message `since` on, and notes on what a corpus cleared."""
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
