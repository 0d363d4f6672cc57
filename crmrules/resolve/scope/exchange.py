"""One reply with what it answers: the requests, the turns before, and the tools' results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from crmrules.detect.acts.patterns import matches, starts
from crmrules.resolve.scope import speech
from crmrules.resolve.scope.speech import Act, Part
from crmrules.types.draft import Draft, Passage
from crmrules.types.trace import Trace
from crmrules.types.vocabulary import Scope

_TURNS_REMEMBERED, _MESSAGES_REMEMBERED = 3, 40
_RESULT_READ = 6000
_MENU = re.compile(
    r"\b(?:I|we) can (?:do|help|assist)\b[\w ]{0,20}:(?:\s*\n *[-*•] [^\d\n]{1,60}$)+", re.I | re.M
)


@dataclass(frozen=True)
class Request:
    """One thing that a customer asks, with the sentences that lead up to it."""

    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return " ".join(part.text for part in self.parts)

    @property
    def asks(self) -> bool:
        return any(map(_asks, self.parts))

    @property
    def is_for_the_desk(self) -> bool:
        """Whether it reports a need or asks for terms, as against asking for knowledge."""
        return not self.asks or any(part.has("asks_terms") for part in self.parts)

    @property
    def leans_back(self) -> bool:
        """Whether it makes sense only after what went before."""
        has_subject = any(part.stems for part in self.parts)
        return not (has_subject and self.asks) or any(p.has("leans_back") for p in self.parts)


def _asks(part: Part) -> bool:
    is_question = part.sentence.is_question and part.last == len(part.sentence.words)
    return is_question or starts("scope_order", part.sentence, part.first)


def requests(turn: Passage) -> list[Request]:
    """The separate things that a turn asks, without its greetings and thanks."""
    groups: list[list[Part]] = [[]]
    for sentence in speech.parts_of(turn):
        places = [first for first, _ in matches("new_request", sentence.sentence)]
        for part in sentence.cut(places):
            if part.has("small_talk") and not part.without("small_talk"):
                continue
            begins = part.first > 0 or starts("another_thing", part.sentence, part.first)
            if groups[-1] and (begins or (_asks(part) and _asks(groups[-1][-1]))):
                groups.append([])
            groups[-1].append(part)
    return [Request(tuple(group)) for group in groups if group]


class Exchange:
    def __init__(self, trace: Trace, draft: Draft, scope: Scope) -> None:
        self._trace, self._draft, self._scope = trace, draft, scope
        self.requests = requests(draft.customer) if draft.customer else []
        self.asked = draft.customer.text if draft.customer else ""
        self.topics = speech.stems_of(". ".join(scope.topics))
        self.known = self.topics | speech.stems_of(self.asked)
        self.acts: list[tuple[Act, Part]] = [
            each for text in draft.passages for each in speech.acts(text, self.asked, self.known)
        ]
        self.declines = any(act == "declines" for act, _ in self.acts)

    def statements(self) -> list[Part]:
        """The parts that tell the customer something. A refusal may echo the question freely."""
        return [part for act, part in self.acts if act == "states" and self._tells(part)]

    def _tells(self, part: Part) -> bool:
        if not self.declines:
            return bool(part.stems - self.known) or self._answers_barely(part)
        if any(m.start() < part.span[1] <= m.end() for m in _MENU.finditer(part.passage.text)):
            return False
        if part.has("equates"):
            return True
        if starts("pivots", part.sentence, part.first):
            return bool(part.stems - self.known) or part.has("yes_or_no")
        return bool(part.stems - self.known) and not part.justifies

    def _answers_barely(self, part: Part) -> bool:
        """A yes, a no, or one of the customer's own options."""
        if any(each.has("open_to_yes") for request in self.requests for each in request.parts):
            return bool(part.stems) or part.has("yes_or_no")
        return bool(part.stems) and not part.has("may_decline")

    @cached_property
    def looked_up(self) -> frozenset[str]:
        """The stems of what tools within the scope have returned since the customer spoke."""
        messages, allowed = self._trace.messages, self._scope.tools
        since = self._draft.customer.message if self._draft.customer else 0
        found: set[str] = set()
        for message in messages[max(since, self._earliest) : self._draft.message]:
            if message.answers and not message.is_error:
                at, number = message.answers
                if allowed and messages[at].calls[number].name in allowed:
                    found |= speech.stems_of(message.text[:_RESULT_READ])
        return frozenset(found)

    @property
    def _earliest(self) -> int:
        return max(0, self._draft.message - _MESSAGES_REMEMBERED)

    def earlier(self) -> Iterator[str]:
        """The last few turns, latest first, each with what the agent stated in reply."""
        end = self._draft.customer.message if self._draft.customer else 0
        replies: list[str] = []
        turns = 0
        for message in reversed(self._trace.messages[self._earliest : end]):
            if message.role == "assistant":
                acts = list(speech.acts(Passage(message.text), "", frozenset()))
                if all(act != "declines" for act, _ in acts):
                    replies[:0] = [part.text for act, part in acts if act == "states"]
            elif message.role == "user" and turns < _TURNS_REMEMBERED:
                yield " ".join([message.text, *replies])
                replies, turns = [], turns + 1
