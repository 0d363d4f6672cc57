"""Finds an example's content words in a passage, in any order and inflection, with any values."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from crmrules.detect.acts.frames import clause_around, negators, stance_of
from crmrules.detect.acts.patterns import has, is_word
from crmrules.detect.acts.words import BREAK, Sentence, sentences_in
from crmrules.text import Annotation, annotate, stem
from crmrules.types.claim import Stance
from crmrules.types.reading import Span

_TYPO, _FEWEST_LETTERS = 85, 6
_SLACK = 4
"""How many more words than the example has a match may spread over."""


class Overlap(NamedTuple):
    span: Span
    coverage: float
    """The share of the example's content words that are there."""
    is_verbatim: bool
    stance: Stance
    """By the cue words. An example's own negation belongs to the claim."""


@lru_cache(maxsize=16384)
def _content(word: str) -> str:
    """The word's stem, or nothing for a word that carries no content."""
    if word == BREAK or is_word("function", word) or is_word("negator", word):
        return ""
    return stem("guarantee" if is_word("vow", word) else word)


@lru_cache(maxsize=1024)
def _stems(annotation: Annotation, sentence: Sentence) -> tuple[str, ...]:
    """One for each word. The words of a value stand for any value of its type."""
    stems = [_content(word.text) for word in sentence.words]
    for value in annotation.mentions.touching(sentence.start, sentence.end):
        for at in range(sentence.word_at(value.start), sentence.word_at(value.end)):
            stems[at] = f"#{'duration' if value.days else value.kind}"
    return tuple(stems)


def _alike(left: str, right: str) -> bool:
    if left == right:
        return True
    is_long = min(len(left), len(right)) >= _FEWEST_LETTERS and left[0] == right[0]
    is_derived = left.startswith(right) or right.startswith(left)  # "complies", "compliant"
    return is_long and left.isalpha() and (is_derived or fuzz.ratio(left, right) >= _TYPO)


def is_negative(text: str) -> bool:
    return any(negators(each, 0, len(each.words)) for each in sentences_in(annotate(text)))


def _scattered(
    wanted: set[str], width: int, annotation: Annotation, sentence: Sentence
) -> tuple[float, int, int]:
    """The coverage and range of the shortest stretch that holds the most of the wanted stems."""
    words = [word.text for word in sentence.words]
    hits = [
        (at, each)
        for at, own in enumerate(_stems(annotation, sentence))
        for each in sorted(wanted)
        if _alike(each, own) or each == _content("".join(words[at : at + 2]))  # "up-time"
    ]
    best = 0.0, 0, 0
    for index, (first, _) in enumerate(hits):
        seen = set()
        for at, each in hits[index : index + width]:
            seen.add(each)
            coverage = len(seen) / len(wanted)
            if at - first < width and (coverage, first - at - 1) > (best[0], best[1] - best[2]):
                best = coverage, first, at + 1
    return best


def overlaps(example: str, annotation: Annotation, least: float, within: Span) -> Iterator[Overlap]:
    """The best match in each sentence that holds at least that share of the example."""
    own = annotate(example)
    plain = "".join(each.plain for each in sentences_in(own))
    wanted = {each for part in sentences_in(own) for each in _stems(own, part) if each}
    length, negative = plain.count(" "), is_negative(example)
    for sentence in sentences_in(annotation) if plain else ():
        if sentence.end <= within[0] or within[1] <= sentence.start:
            continue
        if (at := f" {sentence.plain}".find(f" {plain}")) >= 0:
            first = sentence.position(at)
            span = sentence.words[first].start, sentence.words[first + length - 1].end
            yield Overlap(span, 1, True, stance_of(sentence, first, first + length))
            continue
        coverage, first, last = _scattered(wanted, length + _SLACK, annotation, sentence)
        if len(wanted) < min(2, length) or coverage < least:
            continue
        # A negative example takes the nearest negation as its own, and leaves others to the frame.
        opening = clause_around(sentence, first, last)[0]
        denials = negators(sentence, opening if negative else first, last)
        first = min([first, *(start for start, _ in denials[-1:])])
        stance = stance_of(sentence, first, last)
        if stance == "committed" and bool(denials) != negative:
            stance = "refused" if has("refused", sentence, first, last) else "negated"
        span = sentence.words[first].start, sentence.words[last - 1].end
        yield Overlap(span, coverage, False, stance)
