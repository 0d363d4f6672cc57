"""One reply as clauses, with what it answers: the request, the turns before and tools' results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from crmrules.detect import Detector
from crmrules.detect.acts import patterns
from crmrules.detect.acts.words import BREAK, Sentence, sentences_in
from crmrules.detect.labels import Exchange
from crmrules.text import Annotation, annotate, stem
from crmrules.types.claim import Evidence
from crmrules.types.draft import Draft, Passage
from crmrules.types.reading import Span
from crmrules.types.trace import Trace
from crmrules.types.vocabulary import Scope, Vocabulary

_TURNS_REMEMBERED, _MESSAGES_REMEMBERED = 3, 40
_MOST_IDLE_WORDS = 2
_RESULT_READ, _MOST_REQUESTS = 6000, 12


def _stems(words: Sequence[str]) -> frozenset[str]:
    kept = (w for w in words if w != BREAK and not patterns.is_word("scope_filler", w))
    return frozenset(map(stem, kept))


def stems_of(text: str) -> frozenset[str]:
    """The stems of the words that carry a subject."""
    return _stems([word.text for each in sentences_in(annotate(text)) for word in each.words])


@dataclass(frozen=True)
class Clause:
    passage: Passage
    sentence: Sentence
    first: int
    last: int
    in_refusal: bool
    """Whether the detector takes its sentence for a refusal."""

    @cached_property
    def span(self) -> Span:
        """In the cleaned text. The last clause keeps its sentence's closing mark."""
        sentence, words = self.sentence, self.sentence.words
        start = words[self.first].start if self.first else sentence.start
        return start, words[self.last - 1].end if self.last < len(words) else sentence.end

    @property
    def text(self) -> str:
        return self.sentence.source.text[slice(*self.span)]

    @property
    def words(self) -> list[str]:
        return [word.text for word in self.sentence.words[self.first : self.last]]

    @cached_property
    def stems(self) -> frozenset[str]:
        return _stems(self.words)

    def has(self, cue: str) -> bool:
        return patterns.has(cue, self.sentence, self.first, self.last)

    @cached_property
    def is_worded_as_refusal(self) -> bool:
        """By the `cues` detector's lists, which can point to a clause."""
        return self.has("declines") and not self.has("not_declining")

    @property
    def only_refers(self) -> bool:
        """Whether it says who else could help, and next to nothing more."""
        rest = _stems(patterns.remainder(self.sentence, "referral", "scope_adviser"))
        return self.has("referral") and len(rest & self.stems) <= _MOST_IDLE_WORDS

    def beyond(self, known: frozenset[str]) -> list[str]:
        """The words that it adds to those of a subject."""
        return [word for word in self.words if _stems([word]) - known]

    def evidence(self) -> Evidence:
        return self.passage.evidence(*self.sentence.source.original(*self.span))


def _clauses(passage: Passage, text: Annotation, refusals: Sequence[int] = ()) -> Iterator[Clause]:
    for sentence in sentences_in(text):
        words, in_refusal = (
            sentence.words,
            any(sentence.start <= at < sentence.end for at in refusals),
        )
        for first, last in pairwise(sorted({0, *sentence.clauses, len(words)})):
            first += words[first].text == BREAK
            last -= words[last - 1].text == BREAK
            if first < last and (sentence.start, sentence.end) not in text.foreign:
                yield Clause(passage, sentence, first, last, in_refusal)


class Reply:
    def __init__(self, trace: Trace, draft: Draft, scope: Scope, detector: Detector) -> None:
        self._trace, self._draft, self.scope = trace, draft, scope
        self.asked = "\n".join(each.text for each in draft.customer_turn)
        theirs = tuple(annotate(each.text) for each in draft.customer_turn)
        requests = [
            c for each in zip(draft.customer_turn, theirs, strict=True) for c in _clauses(*each)
        ]
        self.requests = ([each for each in requests if each.stems] or requests)[-_MOST_REQUESTS:]
        self.topics = stems_of(". ".join(scope.topics))
        self.known = self.topics | stems_of(self.asked)
        self.texts = [(each, annotate(each.text, customer=self.asked)) for each in draft.passages]
        self.clauses: list[Clause] = []
        for passage, text in self.texts:
            acts = detector.label(Exchange(text, theirs), Vocabulary(), True).acts
            self.clauses += _clauses(passage, text, [a.start for a in acts if a.name == "refusal"])
        self.declines = any(each.in_refusal or each.is_worded_as_refusal for each in self.clauses)

    @property
    def _asked_at(self) -> int:
        return self._draft.customer_turn[0].message if self._draft.customer_turn else 0

    @property
    def _earliest(self) -> int:
        return max(0, self._draft.message - _MESSAGES_REMEMBERED)

    @cached_property
    def looked_up(self) -> frozenset[str]:
        """The stems of what tools within the scope have returned since the customer spoke."""
        messages, allowed = self._trace.messages, self.scope.tools
        found: set[str] = set()
        for message in messages[max(self._asked_at, self._earliest) : self._draft.message]:
            if message.answers and not message.is_error:
                at, number = message.answers
                if allowed and messages[at].calls[number].name in allowed:
                    found |= stems_of(message.text[:_RESULT_READ].replace("_", " "))
        return frozenset(found)

    @cached_property
    def earlier(self) -> list[str]:
        """The customer's last few messages before this turn, latest first."""
        before = self._trace.messages[self._earliest : self._asked_at]
        return [each.text for each in reversed(before) if each.role == "user"][:_TURNS_REMEMBERED]
