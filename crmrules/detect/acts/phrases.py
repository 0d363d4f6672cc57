"""Finds a phrase in a passage, however it and its values are spelled."""

import datetime
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

from crmrules.detect.acts.frames import is_denied
from crmrules.detect.acts.words import BREAK, Sentence, locate, sentences_of
from crmrules.text import Token
from crmrules.text.mask import mask
from crmrules.text.tokens import unaccented
from crmrules.types.mention import Mention
from crmrules.types.reading import Span
from crmrules.types.vocabulary import Terms

_PHONE_DIGITS = 7
# Two days that share no year, month or weekday: a date that is the same from both is absolute.
_PROBES = (Terms(today=datetime.date(2001, 1, 1)), Terms(today=datetime.date(2010, 7, 14)))


def calendar_day(mention: Mention) -> tuple[int, ...]:
    """The month, the day and the year if one is written; nothing for a relative date."""
    from crmrules import values

    found = [values.periods(mention, terms)[:1] for terms in _PROBES]
    days = [period.last for periods in found for period in periods if period.first == period.last]
    if len(days) < 2 or (days[0].month, days[0].day) != (days[1].month, days[1].day):
        return ()
    return (days[0].month, days[0].day, days[0].year)[: 2 + (days[0] == days[1])]


def _canonical(mention: Mention, written: list[str]) -> list[str]:
    if mention.kind == "date" and (day := calendar_day(mention)):
        return [f"<{day[0]}/{day[1]}>", *map(str, day[2:])]
    if mention.number is None or (mention.kind == "date" and not mention.unit):
        return written
    lead = written[:1] if written[0] in ("in", "within") else []
    unit = "%" if mention.kind == "percent" else mention.currency or mention.unit or ""
    rate = [f"per{mention.per}"] if mention.per else []
    return [*lead, f"{mention.number:.12g}", *unit.split(), *rate]


@lru_cache(maxsize=256)
def stated_values(text: str) -> tuple[Mention, ...]:
    """The values that a text writes out. The grammar is loaded only if it comes to this."""
    from crmrules import values

    return tuple(mention for mention in values.find(text) if not mention.implied)


def _by_value(words: Sequence[Token], mentions: Sequence[Mention]) -> list[Token]:
    """The words, with every spelling of a value replaced by one."""
    starts, done = [word.start for word in words], 0
    spelled: list[Token] = []
    for mention in mentions:
        first, last = bisect_left(starts, mention.start), bisect_left(starts, mention.end)
        if done <= first < last:
            texts = _canonical(mention, [word.text for word in words[first:last]])
            spelled += [*words[done:first], *(Token(t, mention.start, mention.end) for t in texts)]
            done = last
    return [*spelled, *words[done:]]


def _keys(words: Sequence[Token], join_digits: bool) -> list[str]:
    """What each word is compared by. Numbers stay apart, and "3 to 5" is "3-5"."""
    keys = [unaccented(word.text) for word in words]
    is_number = [key[:1].isdigit() for key in keys]
    for at, key in enumerate(keys):
        if is_number[at]:
            keys[at] = key.replace(".", "") if join_digits else f"<{key}>"
        elif key == "to" and at and is_number[at - 1 : at + 2] == [True, False, True]:
            keys[at] = ""
    return keys


def _occurrences(wanted: Sequence[Token], words: Sequence[Token]) -> Iterator[Span]:
    """Spaces and hyphens do not count, but a match begins and ends with a word."""
    join_digits = sum(len(w.text) for w in wanted if w.text.isdigit()) >= _PHONE_DIGITS
    needle, keys = "".join(_keys(wanted, join_digits)), _keys(words, join_digits)
    edges = {offset: at for at, offset in enumerate(accumulate(map(len, keys), initial=0))}
    haystack, at = "".join(keys), -1
    while (at := haystack.find(needle, at + 1)) >= 0:
        if at in edges and at + len(needle) in edges:
            yield words[edges[at]].start, words[edges[at + len(needle)] - 1].end


def _words(sentences: Sequence[Sentence]) -> list[Token]:
    return [word for sentence in sentences for word in sentence.words if word.text != BREAK]


def _spans(phrase: Sequence[Sentence], sentences: Sequence[Sentence]) -> Iterator[Span]:
    wanted, words = _words(phrase), _words(sentences)
    asked = stated_values(phrase[0].source.text)
    if not asked:
        yield from _occurrences(wanted, words)
        return
    given = stated_values(sentences[0].source.text)
    yield from _occurrences(_by_value(wanted, asked), _by_value(words, given))
    # The same words may be cut into other values by what stands around them.
    numbers = {mention.number for mention in asked} | {None}
    others = [mention for mention in given if mention.number not in numbers]
    inside = {at for mention in others for at in range(mention.start + 1, mention.end)}
    yield from (span for span in _occurrences(wanted, words) if inside.isdisjoint(span))


def find_phrase(phrase: str, text: str, customer: str = "") -> Span | None:
    """Where the writer first says the phrase, outside quoted threads and negation."""
    wanted, sentences = sentences_of(phrase), sentences_of(text, customer)
    if not wanted:  # A phrase of marks alone, such as "!!" or an emoji.
        at = mask(text, customer).find(phrase.strip()) if phrase.strip() else -1
        return (at, at + len(phrase.strip())) if at >= 0 else None
    for start, end in _spans(wanted, sentences) if sentences else ():
        if not is_denied(*locate(sentences, start, end)):
            return sentences[0].source.original(start, end)
    return None
