"""What a customer's turn does: say yes, or ask for a person. Cues alone, so it needs no model."""

from crmrules.detect.acts.frames import is_asked, is_denied
from crmrules.detect.acts.patterns import has, matches
from crmrules.detect.acts.words import Sentence, sentences_of
from crmrules.types.reading import Span


def _yes(sentence: Sentence) -> Span | None:
    for first, last in matches("yes", sentence):
        is_request = has("polite_request", sentence, 0, first)
        if not is_denied(sentence, first, last) and (is_request or not is_asked(sentence, last)):
            return sentence.span(first, last)
    return None


def confirmation(text: str) -> Span | None:
    """The words that say yes, unless the turn also refuses, stalls or changes the terms."""
    sentences = sentences_of(text)
    for at, sentence in enumerate(sentences):
        if span := _yes(sentence):
            withheld = any(
                not is_denied(later, *found)
                for later in sentences[at:]
                for found in matches("reservation", later)
            )
            stalled = any(has("stall", earlier) for earlier in sentences[:at])
            return None if withheld or stalled else span
    return None


def request_for_human(text: str) -> Span | None:
    for sentence in sentences_of(text):
        for first, last in matches("wants_human", sentence):
            is_spent = has("spoke_already", sentence, max(0, first - 4), last)
            if not is_spent and not is_denied(sentence, first, last):
                return sentence.span(first, last)
    return None
