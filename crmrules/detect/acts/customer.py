"""What a customer's turn does: say yes, or ask for a person. Cues alone, so it needs no model."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from crmrules.detect.acts.frames import is_asked, is_denied
from crmrules.detect.acts.patterns import MOST_CUES, Range, has, outside, starts
from crmrules.detect.acts.words import Sentence, sentences_of
from crmrules.types.reading import Span


def _yeses(name: str, sentence: Sentence) -> Iterator[Range]:
    for first, last in islice(outside(name, "not_own_yes", sentence), MOST_CUES):
        is_request = has("polite_request", sentence, max(0, first - 8), first + 1)
        if not is_denied(sentence, first, last) and (is_request or not is_asked(sentence, last)):
            yield first, last


def _moves_on(sentences: Sequence[Sentence]) -> bool:
    """Whether an "okay" only opens a turn that asks or tells something else."""
    return any(
        has("other_business", each) or (each.is_question and not starts("aside", each, 0))
        for each in sentences
    )


def _is_withheld(sentences: Sequence[Sentence], at: int, last: int) -> bool:
    """Whether a turn takes back or qualifies the yes that ends at a word of one sentence."""
    if starts("objection", sentences[at], last):
        return True
    for index, sentence in enumerate(sentences):
        if index > at and has("new_topic", sentence) and not has("stall", sentence):
            break
        if has("precondition", sentence) or (index <= at and has("stall", sentence)):
            return True
        if index >= at and has("reservation", sentence, last if index == at else 0):
            return True
    follows = sentences[at + 1 : at + 2] if last == len(sentences[at].words) else ()
    return any(starts("objection", each, 0) and not starts("supposed", each, 0) for each in follows)


def confirmation(text: str) -> Span | None:
    """The words that say yes, unless the turn also refuses, stalls or changes the terms."""
    sentences = sentences_of(text)
    names = ("yes",) if _moves_on(sentences) else ("yes", "soft_yes")
    found = sorted(
        (at, *yes) for at, each in enumerate(sentences) for n in names for yes in _yeses(n, each)
    )
    # "Yes, but use my other card, and go ahead" is qualified at its first yes, not at its last.
    if not found or any(_is_withheld(sentences, at, end) for at, _, end in (found[0], found[-1])):
        return None
    at, first, last = found[0]
    return sentences[at].span(first, last)


@lru_cache(maxsize=256)
def request_for_human(text: str) -> Span | None:
    for sentence in sentences_of(text):
        for first, last in outside("wants_human", "not_wanting_human", sentence):
            if not is_denied(sentence, first, last) and not has("negator", sentence, first, last):
                return sentence.span(first, last)
    return None
