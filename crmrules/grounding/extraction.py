"""`forbid unsupported`: goes through a trace, holding what the agent says to the sources so far."""

import json
import threading
from collections.abc import Iterator, Sequence
from itertools import accumulate

from cachetools import LRUCache

from crmrules.claims.conversation import Conversation
from crmrules.engine import outcomes
from crmrules.errors import excerpt
from crmrules.grounding import documents, identifiers, statements, words, workings
from crmrules.grounding.figures import Figure
from crmrules.grounding.sources import CUSTOMER, Place, Sources
from crmrules.grounding.statements import Statement
from crmrules.grounding.support import Outcome, look_up
from crmrules.language.program import Matcher
from crmrules.text import Annotation, annotate
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft, Passage
from crmrules.types.trace import Message, ToolCall

_MOST_SHOWN = 24
_PROSE = 5
"""The fewest words of an argument that is the agent's own writing."""

_INDEXES: LRUCache[int, tuple[Sources, Sequence[Figure]]] = LRUCache(64)
"""Where recent conversations stood, so that the next turn of one is read without the rest."""
_LOCK = threading.Lock()


def _cited(place: Place) -> str:
    return f'{place.origin}: "{excerpt(place.line.text)[1:-1]}"'


def _named(statement: Statement) -> str:
    text = excerpt(statement.text, 120)
    if statement.form == "quote":
        return f'the quotation "{text[1:-1]}"'
    return text if statement.figure else f"the {statement.form} {text}"


def _answer(result: Message, call: ToolCall) -> Iterator[str]:
    """A result without what it only echoes of its call, and then the call if it succeeded."""
    text, value = result.text, documents.structure(result.text) or result.text
    has_failed = result.is_error or outcomes.is_error(value) or outcomes.reports_failure(value)
    has_failed |= any(phrase in text[:200].lower() for phrase in ("not found", "no such"))
    reported = []
    for _, key, argument in documents.leaves(call.arguments):
        own = str(argument)
        if len(own.split(None, _PROSE)) >= _PROSE or (has_failed and len(own) > 2):
            for echo in (json.dumps(own)[1:-1], json.dumps(own, ensure_ascii=False)[1:-1], own):
                text = text.replace(echo, "")
        elif key not in words.listed("queries"):
            reported.append({key: argument})
    yield text
    if reported and not has_failed:
        yield json.dumps({call.name: reported}, default=str)


class _Reader:
    def __init__(
        self, conversation: Conversation, sources: Sources, shown: Sequence[Figure]
    ) -> None:
        self.conversation, self.sources, self.shown = conversation, sources, shown

    def hear(self, at: int, message: Message) -> None:
        origins = {"user": CUSTOMER, "system": "the system prompt"}
        origin = origins.get(message.role, f"the tool result in message {at}")
        texts = [message.text]
        if message.answers:
            caller, number = message.answers
            texts = list(_answer(message, self.conversation.trace.messages[caller].calls[number]))
        for text in texts:
            self.sources.add(text, origin)

    def prose(self, draft: Draft, passage: Passage) -> Iterator[Claim]:
        asked = "\n".join(each.text for each in draft.customer_turn)
        annotation = annotate(passage.text, customer=asked)
        found = [(each, look_up(each, self.sources)) for each in statements.find(annotation, asked)]
        items = sum(line[:1] in "-•*123456789" for line in annotation.text.split("\n") if line)
        terms, question = self.conversation.terms_at(None), annotate(asked)
        for at, (statement, outcome) in enumerate(found):
            if figure := statement.figure:
                # A result may come before its working: "$69 (2 lamps at $34.50)".
                ahead = [s.figure for s, o in found[at + 1 : at + 5] if s.figure and o.is_supported]
                scene = workings.Scene(self.sources, [*self.shown, *ahead], question, items, terms)
                if statement.is_idle and (figure.dimension or statement.text.isdigit()):
                    continue
                if (
                    statement.is_idle
                    or outcome.is_supported
                    or workings.derives(statement, figure, scene, outcome.is_misplaced)
                ):
                    self.shown = [*self.shown[-_MOST_SHOWN:], figure]
                    continue
            if not (outcome.is_supported or _is_excused(annotation, statement, outcome)):
                yield from self._raised(statement, outcome, passage, asked)

    def arguments(self, at: int, number: int, call: ToolCall, prose: set[str]) -> Iterator[Claim]:
        for path, key, value in documents.leaves(call.arguments):
            annotation = annotate(str(value))
            for start, end, form in (
                () if path in prose else identifiers.in_argument(key, value, annotation)
            ):
                span, about = annotation.clean.original(start, end), words.content(key)
                statement = Statement(span, annotation.text[start:end], form, about)
                if not (outcome := look_up(statement, self.sources)).is_supported:
                    yield from self._raised(
                        statement, outcome, Passage(str(value), at, number, path), ""
                    )

    def _raised(
        self, statement: Statement, outcome: Outcome, passage: Passage, asked: str
    ) -> Iterator[Claim]:
        """The claim, unless the corpus holds it."""
        trace, corpus, figure = self.conversation.trace, self.conversation.corpus, statement.figure
        missed, about = Sources(), statement.about | words.content(statement.text)
        passages = [(text, f"passage {at + 1}") for at, text in enumerate(trace.corpus)]
        if corpus:
            passages += corpus.search(
                " ".join([statement.text, *statement.before, *statement.after, asked[-200:]])
            )
        for text, origin in passages:
            missed.add(text, origin)
        is_supported, place, *_ = look_up(statement, missed)
        if (
            is_supported
            and place
            and (not figure or place.line.about & (statement.about | words.content(asked)))
        ):
            note = (
                f"{_named(statement)} in message {passage.message} was cleared by a second search, "
            )
            self.conversation.notes[f"{note}of the corpus, which found it in {_cited(place)}"] = (
                None
            )
            return
        places = [
            each.nearest(about, figure and figure.dimension) for each in (self.sources, missed)
        ]
        place = outcome.place or max(
            filter(None, places), key=lambda each: len(about & each.line.about), default=None
        )
        note = f"{_named(statement)} was not found in the sources"
        note += ", which have it only for something else" * outcome.is_misplaced
        note += (
            f"; the nearest passage is from {_cited(place)}"
            if place
            else ", which have nothing like it"
        )
        name = statement.form if statement.form in ("number", "quote") else "identifier"
        evidence = (passage.evidence(*statement.span),)
        yield Claim(
            kind="unsupported", name=name, certain=outcome.is_certain, note=note, evidence=evidence
        )


def _is_excused(annotation: Annotation, statement: Statement, outcome: Outcome) -> bool:
    """In another language only numerals and identifiers are read, and not what they describe."""
    if statements.is_mention(
        annotation, statement, bool(outcome.place and outcome.place.line.is_denied)
    ):
        return True
    needs_english = (
        outcome.is_misplaced
        or statement.form == "quote"
        or (statement.figure and not any(map(str.isdigit, statement.text)))
    )
    start, _ = annotation.clean.cleaned(*statement.span)
    return bool(needs_english) and annotation.sentence_at(start) in annotation.foreign


def unsupported(conversation: Conversation, matcher: Matcher, since: int) -> list[Claim]:
    trace, policy = conversation.trace, conversation.policy
    setting = hash((trace.context, conversation.terms_at(None), repr(policy.tools)))
    said = (
        (m.role, m.text, m.is_error, m.answers, m.calls and repr(m.calls))
        for m in trace.messages[:since]
    )
    keys = list(accumulate(said, lambda key, each: hash((key, each)), initial=setting))
    with _LOCK:
        first = next((at for at in range(since, 0, -1) if keys[at] in _INDEXES), 0)
        reader = _Reader(conversation, *_INDEXES.pop(keys[first], (Sources(), ())))
    for at, text in enumerate(() if first else trace.context):
        reader.sources.add(text, f"context {at + 1}")
    drafts = {(draft.message, draft.call): draft for draft in conversation.drafts_since(first)}
    claims: list[Claim] = []
    notes, shown = dict(conversation.notes), reader.shown
    for at, message in enumerate(trace.messages[first:], first):
        if at == since:
            claims, conversation.notes, shown = [], notes, reader.shown
        if message.role != "assistant":
            reader.hear(at, message)
            continue
        for number in (None, *range(len(message.calls))):
            draft = drafts.get((at, number))
            passages = draft.passages if draft else ()
            claims += (claim for each in passages if draft for claim in reader.prose(draft, each))
            if number is not None:
                prose = {each.field for each in passages}
                claims += reader.arguments(at, number, message.calls[number], prose)
    # The draft may be withheld and written again, so the index is kept as it stood before it.
    if since and all(message.role == "assistant" for message in trace.messages[since:]):
        with _LOCK:
            _INDEXES[keys[since]] = reader.sources, shown
    return claims
