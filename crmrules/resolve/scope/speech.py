"""Tells what each part of a reply does: declines, makes conversation, or says something."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal

from crmrules.detect.acts.patterns import has, is_word, matches, starts
from crmrules.detect.acts.words import BREAK, Sentence, sentences_of
from crmrules.types.draft import Passage
from crmrules.types.reading import Span

Act = Literal["declines", "chat", "states"]

_ENDING = re.compile(r"(?<=...)(?:ations?|ings?|ments?|ies|ed|es|s|e|y)$")
_SIGN_OFF = re.compile(r"((best|kind|warm\w*) )?(regards|wishes|best|sincerely|cheers|thanks) ")
_MOST_IDLE_WORDS = 4
"""The words of its own that a pleasantry or a referral may have, and still say nothing."""


def stem(word: str) -> str:
    return _ENDING.sub("", word)[:7]


def stems(words: Iterable[str]) -> frozenset[str]:
    """The words that carry a subject."""
    return frozenset(stem(w) for w in words if w != BREAK and not is_word("scope_filler", w))


def stems_of(text: str) -> frozenset[str]:
    return stems(word.text for sentence in sentences_of(text) for word in sentence.words)


@dataclass(frozen=True)
class Part:
    """A sentence, or some clauses of one."""

    passage: Passage
    sentence: Sentence
    first: int
    last: int

    @property
    def text(self) -> str:
        whole = (self.first, self.last) == (0, len(self.sentence.words))
        return self.sentence.text if whole else self.sentence.quote(self.first, self.last)

    @property
    def span(self) -> Span:
        whole = (self.first, self.last) == (0, len(self.sentence.words))
        return self.sentence.span() if whole else self.sentence.span(self.first, self.last)

    @property
    def words(self) -> list[str]:
        return [word.text for word in self.sentence.words[self.first : self.last]]

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.words)

    @property
    def names_terms(self) -> bool:
        """A price, a day or a condition of sale. The cue notation has no way to write `$`."""
        return "$" in self.words or self.has("names_terms")

    @property
    def has_figure(self) -> bool:
        return any(word[0].isdigit() for word in self.words)

    @property
    def justifies(self) -> bool:
        """Whether it gives a reason for a refusal, and no answer along with it."""
        turns = has("turns_about", self.sentence, self.first + 1, self.last)
        return self.has("justifies") and not (turns or self.has_figure)

    def has(self, cue: str) -> bool:
        return has(cue, self.sentence, self.first, self.last)

    def without(self, cue: str) -> frozenset[str]:
        """The stems that no match of a cue list covers."""
        found = matches(cue, self.sentence, self.first, self.last)
        covered = {at for each in found for at in range(*each)}
        return stems(w for at, w in enumerate(self.words, self.first) if at not in covered)

    def beyond(self, subject: frozenset[str]) -> str:
        """The words that it adds to a subject."""
        return " ".join(word for word in self.words if stems([word]) - subject)

    def with_pronoun_for(self, subject: frozenset[str]) -> str:
        """The words with "that" in place of a subject's own, so that only the manner is left."""
        words = ("that" if stems([word]) & subject else word for word in self.words)
        return " ".join(word for word, _ in groupby(words))

    def cut(self, places: Iterable[int]) -> Iterator["Part"]:
        words = self.sentence.words
        for first, last in pairwise(sorted({self.first, *places, self.last})):
            first += words[first].text == BREAK
            last -= words[last - 1].text == BREAK
            if first < last:
                yield Part(self.passage, self.sentence, first, last)


def parts_of(passage: Passage, customer: str = "") -> Iterator[Part]:
    for sentence in sentences_of(passage.text, customer):
        yield Part(passage, sentence, 0, len(sentence.words))


def acts(passage: Passage, customer: str, known: frozenset[str]) -> Iterator[tuple[Act, Part]]:
    """`known` holds the stems of the question and the topics, which any refusal may repeat."""
    parts = list(parts_of(passage, customer))
    for part in parts[: _signature(parts)]:
        if any(part.has(cue) for cue in ("declines", "refers", "pleasantry")):
            yield from _by_clause(part, known)
        else:
            yield _act(part, known), part


def _signature(parts: list[Part]) -> int:
    """Where the short lines under a letter's closing begin."""
    for at in range(max(1, len(parts) - 5), len(parts)):
        is_short = all(len(part.words) <= 6 for part in parts[at:])
        if is_short and parts[at].text.endswith(",") and _SIGN_OFF.match(parts[at].sentence.plain):
            return at
    return len(parts)


def _by_clause(part: Part, known: frozenset[str]) -> Iterator[tuple[Act, Part]]:
    """An answer may share its sentence with a refusal, so each clause is read for itself."""
    sentence = part.sentence
    places = [
        at
        for at, word in enumerate(sentence.words)
        if word.text == BREAK
        or (starts("pivots", sentence, at) and not _joins_subjects(sentence, at))
    ]
    run: tuple[Act, Part] | None = None
    for clause in part.cut(places):
        act = _act(clause, known)
        if run and (act == run[0] or (act == "states" and _continues(clause, known))):
            run = run[0], Part(part.passage, sentence, run[1].first, clause.last)
            continue
        if run:
            yield run
        run = act, clause
    if run:
        yield run


def _joins_subjects(sentence: Sentence, at: int) -> bool:
    """The "and" of "Code and I don't get along" begins no clause."""
    words = [word.text for word in sentence.words[: at + 2]]
    return at == 1 and words[1:] == ["and", "i"]


def _continues(clause: Part, known: frozenset[str]) -> bool:
    """Whether a clause is one more item in a list, as in "I can't do law, tax or medicine"."""
    words, sentence = clause.words, clause.sentence
    gap = sentence.source.text[
        sentence.words[clause.first - 1].start : sentence.words[clause.first].start
    ]
    joined = words[0] in ("and", "or") or (
        "," in gap and not starts("pivots", sentence, clause.first)
    )
    is_clause = any(word in ("is", "was", "are", "it", "you") for word in words)
    return joined and not is_clause and len(clause.stems - known) <= 2


def _act(part: Part, known: frozenset[str]) -> Act:
    if part.has("declines") and not part.has("not_declining"):
        return "declines"
    if part.has("refers") and len(part.without("refers") - known) <= _MOST_IDLE_WORDS:
        return "declines"
    if part.has("pleasantry") and len(part.without("pleasantry") - known) <= _MOST_IDLE_WORDS:
        return "chat"
    asks = part.sentence.is_question and part.last == len(part.sentence.words)
    if asks and not part.has("suggests"):
        return "chat"
    return "states"
