"""Turns each of the agent's turns in a labelled conversation into an example for the tagger."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple, cast

import numpy as np
from tokenizers import Tokenizer

import crmrules
from crmrules.claims import context
from crmrules.detect.model import tokens
from crmrules.detect.model.hub import ENCODER
from crmrules.detect.model.layout import ACTS, LINKS, ROLES, STANCES
from crmrules.text import Annotation, annotate
from crmrules.types.claim import Stance
from crmrules.types.draft import Passage
from crmrules.types.reading import Role, Span, Tag
from crmrules.types.vocabulary import Vocabulary
from training.batches import Example, unlabelled
from training.conversations import Conversation, Mark, Turn

_UNMARKED_WEIGHT, _UNMARKED_NUMBER_WEIGHT = 0.15, 0.4
_EARLIER_WEIGHT = 0.3
"""Of the roles in earlier sentences, which were learned when those sentences were new."""
_ADOPTION_WEIGHT = 2
"""Of whether the draft adopts words that stand before it."""
_MOST_TOKENS = 512
_ALWAYS_MARKED = [at for at, act in enumerate(ACTS) if act.startswith(("rudeness", "handoff"))]
_ONLY_IN_CONVERSATIONS = [ROLES.index(role) for role in ("count", "length", "free", "recommend")]
_LINKED, _DOABLE = ("off", "price", "back", "by"), ("off", "price", "back", "free", "term", "agree")
_SUMS = {"off": "discount", "price": "discount", "free": "discount"}


class _Message(NamedTuple):
    turn: Turn
    annotation: Annotation
    marks: dict[Span, Mark]
    """By their spans in the annotation's text."""


@cache
def _tokenizer() -> Tokenizer:
    return Tokenizer.from_file(str(ENCODER.fetch("tokenizer.json")))


@cache
def _vocabulary(rules: str) -> Vocabulary:
    return crmrules.loads(rules).vocabulary


def _message(turn: Turn, vocabulary: Vocabulary, customer: str = "") -> _Message:
    annotation = annotate(turn.text, vocabulary, customer)
    spans = ((annotation.clean.cleaned(mark.start, mark.end), mark) for mark in turn.marks)
    return _Message(turn, annotation, {span: mark for span, mark in spans if span[0] < span[1]})


def _tags(message: _Message) -> list[Tag]:
    return [
        Tag(*span, cast(Role, mark.role), cast(Stance, mark.stance))
        for span, mark in message.marks.items()
    ]


class _Labeller:
    """Fills in the labels of one example, a stretch of tokens at a time."""

    def __init__(self, example: Example, draft: _Message, labels: frozenset[str]) -> None:
        self._example, self._draft, self._labels = example, draft, labels
        self._adopted = {name for mark in draft.turn.marks for name in mark.adopts}

    def _stance(self, message: _Message, span: Span, mark: Mark) -> str | None:
        """A request is committed if the draft adopts it. None if the draft says it again."""
        if message is self._draft or "links" not in self._labels:
            return mark.stance
        if mark.id in self._adopted:
            return "committed"
        said = {each.number for each in message.annotation.mentions.touching(*span)}
        for ours, other in self._draft.marks.items():
            figures = {each.number for each in self._draft.annotation.mentions.touching(*ours)}
            is_same = _SUMS.get(other.role, other.role) == _SUMS.get(mark.role, mark.role)
            if is_same and other.stance == "committed" and (said & figures or not said):
                return None
        return "asked"

    def _mark(self, at: list[int], message: _Message, span: Span, mark: Mark) -> None:
        example, is_linked = self._example, "links" in self._labels
        # Every mark counts about the same, however many tokens it has.
        share, is_ours = 1 / len(at), message is self._draft
        if mark.role == "term":
            example.term[at], example.role_weight[at] = 1, 0
            example.term_weight[at] = max(share, _UNMARKED_WEIGHT)
        else:
            example.roles[at] = np.eye(len(ROLES))[ROLES.index(mark.role)]
            example.role_weight[at], example.term_weight[at] = max(share, _UNMARKED_WEIGHT), 0
            example.marked[at] = 1
        stance = self._stance(message, span, mark)
        if stance and mark.role not in ("base", "count", "length"):
            example.stance[at] = STANCES.index(stance)
            example.stance_weight[at] = share * (1 if is_ours else _ADOPTION_WEIGHT)
        if mark.role in _LINKED:
            example.links[at] = np.eye(len(LINKS))[LINKS.index(mark.link)]
            example.link_weight[at] = share * (1.5 if is_linked else 1)
        if is_ours and is_linked and mark.role in _DOABLE and mark.stance == "committed":
            example.done[at], example.done_weight[at] = mark.done, share

    def spans(self, first: int, stretch: Sequence[tokens.Subword], message: _Message) -> None:
        example, text = self._example, message.annotation.text
        places = {at: token for at, token in enumerate(stretch, first) if token.end > token.start}
        for at, token in places.items():
            is_number = any(map(str.isdigit, text[token.start : token.end]))
            stands_out = is_number or "feature" in token.hints or "competitor" in token.hints
            example.role_weight[at] = _UNMARKED_NUMBER_WEIGHT if stands_out else _UNMARKED_WEIGHT
            example.term_weight[at] = example.role_weight[at] / 2 * ("terms" in self._labels)
            if "links" not in self._labels:
                example.roles[at, _ONLY_IN_CONVERSATIONS] = 1
                example.roles[at, ROLES.index("base")] = is_number
        for (start, end), mark in message.marks.items():
            if inside := [at for at, t in places.items() if t.start < end and start < t.end]:
                self._mark(inside, message, (start, end), mark)
        if stretch and "earlier" in stretch[0].hints:
            example.role_weight[first : first + len(stretch)] *= _EARLIER_WEIGHT
            example.link_weight[first : first + len(stretch)] = 0

    def acts(self) -> None:
        example, (turn, annotation, _) = self._example, self._draft
        ours = example.sentences > 0
        marked = range(len(ACTS)) if "acts" in self._labels else _ALWAYS_MARKED
        example.act_weights[np.ix_(ours, marked)] = 1.5 if "acts" in self._labels else 0.5
        for end, act in turn.acts:
            place = annotation.clean.cleaned(0, end)[1]
            number = sum(start < place for start, _ in annotation.sentences)
            if act in ACTS and number:
                example.acts[example.sentences == number, ACTS.index(act)] = 1
                example.act_weights[example.sentences == number, ACTS.index(act)] = 2.5


def examples_of(conversation: Conversation) -> Iterator[Example]:
    company, tokenizer = conversation.company, _tokenizer()
    vocabulary = _vocabulary(company.rules)
    messages: dict[int, _Message] = {}
    remarks: tuple[context.Remark, ...] = ()
    heard: list[int] = []
    for number, turn in enumerate(conversation.turns):
        if turn.is_customers:
            messages[number] = _message(turn, vocabulary)
            heard.append(number)
            continue
        asked = [messages[at] for at in heard if messages[at].annotation.sentences]
        draft = messages[number] = _message(turn, vocabulary, asked[-1].turn.text if asked else "")
        asked = asked or [_message(Turn(True, tokens.OPENER, (), ()), vocabulary)]
        stretches = [
            (tokens.tokenize_excerpt(tokenizer, remark.excerpt), messages[remark.passage.message])
            for remark in context.shown(remarks)
        ]
        stretches += [(tokens.tokenize(tokenizer, each.annotation), each) for each in asked]
        ours = tokens.tokenize(tokenizer, draft.annotation)
        example = unlabelled(*tokens.sequence([t for each, _ in stretches for t in each], ours))
        labeller, first = _Labeller(example, draft, company.labels), 1
        for stretch, message in stretches:
            labeller.spans(first, stretch, message)
            first += len(stretch)
        labeller.spans(first + 1, ours, draft)
        labeller.acts()
        if ours and len(example.ids) <= _MOST_TOKENS:
            yield example
        for at in (*heard, number):
            said = messages[at]
            passage = Passage(said.turn.text, at)
            remarks += (*context.remarks_of(passage, said.annotation, _tags(said), at in heard),)
        remarks, heard = context.remembered(remarks), []
