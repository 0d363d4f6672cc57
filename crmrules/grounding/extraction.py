"""`forbid unsupported`: goes through a trace, holding what the agent says to the sources so far."""

import json
import re
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from cachetools import LRUCache

from crmrules.claims.conversation import Conversation
from crmrules.engine.arguments import leaves
from crmrules.grounding import identifiers, statements, words
from crmrules.grounding.figures import Figure
from crmrules.grounding.findings import Gap, settle
from crmrules.grounding.scene import Scene
from crmrules.grounding.sources import CUSTOMER, Sources
from crmrules.grounding.statements import Statement
from crmrules.grounding.support import Outcome, look_up
from crmrules.grounding.workings import derives
from crmrules.language.program import Matcher
from crmrules.text import Annotation, annotate
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft, Passage
from crmrules.types.trace import Message, ToolCall
from crmrules.types.vocabulary import Terms

_MOST_SHOWN = 24
_PROSE = 5
"""The fewest words of an argument that is the agent's own writing."""

_ORIGINS = {"user": CUSTOMER, "system": "the system prompt"}

_READERS: LRUCache[object, tuple[Sequence[Message], "_Reader | None"]] = LRUCache(64)
"""Where recent conversations stood, so that the next turn of one is read without the rest."""
_LOCK = threading.Lock()


def _arguments(call: ToolCall) -> Iterator[tuple[str, str, Any]]:
    """The dotted path, the nearest name and the value of each text and number in a call."""
    for name, argument in call.arguments.items():
        for path, value in leaves(name, argument):
            yield path, next((s for s in path.split(".")[::-1] if not s.isdigit()), name), value


def _answer(text: str, call: ToolCall, has_failed: bool) -> Iterator[str]:
    """A result without what it only echoes of its call, and then the call if it succeeded."""
    has_failed |= any(phrase in text[:200].lower() for phrase in ("not found", "no such"))
    reported = []
    for _, key, argument in _arguments(call):
        own = str(argument)
        if len(own.split(None, _PROSE)) >= _PROSE or (has_failed and own):
            for echo in (json.dumps(own)[1:-1], json.dumps(own, ensure_ascii=False)[1:-1], own):
                if echo in text:
                    text = re.sub(rf"(?<!\w){re.escape(echo)}(?!\w|\.\d)", "", text)
        elif key not in words.listed("queries"):
            reported.append({key: argument})
    yield text
    if reported and not has_failed:
        yield json.dumps({call.name: reported}, default=str)


class _Reader:
    """Takes in a trace's messages in order, and yields a `Gap` for each statement not supported."""

    def __init__(self, conversation: Conversation) -> None:
        self.sources, self.shown = Sources(), list[Figure]()
        for at, text in enumerate(conversation.trace.context):
            self.sources.add(text, f"context {at + 1}")

    def read(self, conversation: Conversation, first: int, last: int) -> Iterator[Gap]:
        messages, terms = conversation.trace.messages, conversation.terms_at(None)
        drafts = {(draft.message, draft.call): draft for draft in conversation.drafts_since(first)}
        for at, message in enumerate(messages[first:last], first):
            if message.role != "assistant":
                self._hear(at, conversation)
                continue
            for number in (None, *range(len(message.calls))):
                draft = drafts.get((at, number), Draft(at, number, ()))
                asked = "\n".join(each.text for each in draft.customer_turn)
                for passage in draft.passages:
                    yield from self._prose(passage, asked, terms)
                if number is not None:
                    yield from self._identifiers(draft, message.calls[number])

    def _hear(self, at: int, conversation: Conversation) -> None:
        messages = conversation.trace.messages
        message, texts = messages[at], [messages[at].text]
        if place := message.answers:
            call = messages[place[0]].calls[place[1]]
            texts = list(_answer(message.text, call, conversation.has_failed(*place)))
        for text in texts:
            self.sources.add(text, _ORIGINS.get(message.role, f"the tool result in message {at}"))

    def _prose(self, passage: Passage, asked: str, terms: Terms) -> Iterator[Gap]:
        annotation = annotate(passage.text, customer=asked)
        found = [(each, look_up(each, self.sources)) for each in statements.find(annotation, asked)]
        items = sum(line[0] in "-•*123456789" for line in annotation.text.split("\n") if line)
        for at, (statement, outcome) in enumerate(found):
            is_settled = outcome.is_supported or statement.is_idle
            if (figure := statement.figure) and not is_settled:
                # A result may come before its working: "$69 (2 lamps at $34.50)".
                ahead = [s.figure for s, o in found[at + 1 : at + 5] if s.figure and o.is_supported]
                near = [s.figure for s, _ in found[max(0, at - 4) : at + 5] if s is not statement]
                beside = [each for each in near if each and each.sentence == figure.sentence]
                shown = self.shown + ahead
                scene = Scene(self.sources, shown, beside, annotate(asked), items, terms)
                is_settled = derives(statement, figure, scene, outcome.is_misplaced)
            # Of the idle figures, only a number in words is an operand: "for the two of you".
            if figure and is_settled and (not statement.is_idle or statement.text.isalpha()):
                self.shown = [*self.shown[-_MOST_SHOWN:], figure]
            if not (is_settled or _is_excused(annotation, statement, outcome, self.sources)):
                yield Gap(statement, outcome, passage, asked)

    def _identifiers(self, draft: Draft, call: ToolCall) -> Iterator[Gap]:
        prose = {passage.field for passage in draft.passages}
        for path, key, value in _arguments(call):
            if path in prose or isinstance(value, float):
                continue
            passage, annotation = Passage(str(value), *draft[:2], path), annotate(str(value))
            for start, end, form in identifiers.in_argument(key, annotation):
                span, text = annotation.clean.original(start, end), annotation.text[start:end]
                statement = Statement(span, text, form, words.content(key))
                if not (outcome := look_up(statement, self.sources)).is_supported:
                    yield Gap(statement, outcome, passage, "")


def _is_excused(
    annotation: Annotation, statement: Statement, outcome: Outcome, sources: Sources
) -> bool:
    """In another language only numerals and identifiers are read, and not what they describe."""
    is_denied = outcome.place is not None and outcome.place.line.is_denied
    if statements.is_mention(annotation, statement, is_denied):
        return True
    needs_english = outcome.is_misplaced or statement.form == "quote"
    if figure := statement.figure:
        # "9 de marzo" and "14 Uhr" look like bare numbers.
        found = (
            each for n in (figure.value, 60 * figure.value) for each, _ in sources.between(n, n)
        )
        needs_english |= not figure.dimension and any(
            r.dimension in ("date", "clock") for r in found
        )
        needs_english |= not any(map(str.isdigit, statement.text))
    sentence = annotation.sentence_at(annotation.clean.cleaned(*statement.span)[0])
    return needs_english and sentence in annotation.foreign


def unsupported(conversation: Conversation, matcher: Matcher, since: int) -> list[Claim]:
    trace = conversation.trace
    # An index grows in place, so the progress holds only a key, and one caller at a time takes it.
    key = conversation.progress.fold("unsupported", object(), lambda key, start, end: key)
    with _LOCK:
        heard, reader = _READERS.pop(key, ((), None))
    if reader is None or len(heard) > since or heard != trace.messages[: len(heard)]:
        heard, reader = (), _Reader(conversation)
    deque(reader.read(conversation, len(heard), since), maxlen=0)
    shown = reader.shown
    # Each gap is settled as it is found, so that it is shown no source from after it.
    gaps = reader.read(conversation, since, len(trace.messages))
    claims = [claim for gap in gaps if (claim := settle(gap, reader.sources, conversation))]
    # The draft may be withheld and written again, so the reader is kept as it stood before it.
    if since and all(message.role == "assistant" for message in trace.messages[since:]):
        reader.shown = shown
        with _LOCK:
            _READERS[key] = trace.messages[:since], reader
    return claims
