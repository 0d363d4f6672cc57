"""Matches an example phrase to a sentence by its content words, in any order and inflection."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from crmrules.detect.acts.frames import clause_around, negators
from crmrules.detect.acts.patterns import Range, has, is_word, matches
from crmrules.detect.acts.words import BREAK, Sentence, sentences_of
from crmrules.text import stem

_IRREGULAR = {
    "goes": "go", "going": "go", "gone": "go", "went": "go", "paid": "pay", "sold": "sell",
    "lost": "lose", "kept": "keep", "gave": "give", "given": "give", "got": "get", "won": "win",
}  # fmt: skip
_TYPO, _FEWEST_LETTERS = 85, 6
_PARTIES = {"i": "we", "we": "we", "our": "we", "you": "you", "they": "they"}
_SUBJECT_REACH = 7
_SLACK = 4
"""How many more words than the phrase has a match may spread over."""


class Match(NamedTuple):
    first: int
    last: int
    coverage: float
    """The share of the phrase's content words that are there."""
    is_opposite: bool = False
    """Whether one of the two is negative and the other is not."""
    is_verbatim: bool = False
    is_thin: bool = False
    """Whether it rests on one word of a longer phrase."""
    is_hedged: bool = False
    is_about_others: bool = False
    """Whether the phrase says "we", and the sentence "you" or "they"."""
    names_subject: bool = False
    """Whether the sentence has a noun where the phrase has "it"."""


@lru_cache(maxsize=16384)
def _content(word: str) -> str:
    """The word's stem, or nothing for a word that carries no content."""
    if word == BREAK or is_word("function", word) or is_word("negator", word):
        return ""
    if is_word("vow", word):
        return stem("guarantee")
    return stem(_IRREGULAR.get(word, word))


def _alike(left: str, right: str) -> bool:
    if left == right:
        return True
    is_long = min(len(left), len(right)) >= _FEWEST_LETTERS and left[0] == right[0]
    is_derived = left.startswith(right) or right.startswith(left)  # "complies", "compliant"
    return is_long and left.isalpha() and (is_derived or fuzz.ratio(left, right) >= _TYPO)


class _Phrase(NamedTuple):
    words: list[str]
    stems: list[str]
    is_negative: bool
    is_hedged: bool


@lru_cache(maxsize=1024)
def _phrase(text: str) -> _Phrase:
    said = sentences_of(text)
    words = [word.text for each in said for word in each.words]
    return _Phrase(
        words,
        list(dict.fromkeys(filter(None, map(_content, words)))),
        any(negators(each, 0, len(each.words)) for each in said),
        any(has("hedge", each) for each in said),
    )


def _hits(stems: list[str], sentence: Sentence, part: Range) -> Iterator[tuple[int, int, str]]:
    idioms = {at for found in matches("idiom", sentence, *part) for at in range(*found)}
    for at in range(*part):
        pair = [word.text for word in sentence.words[at : min(at + 2, part[1])]]
        for wanted in stems if at not in idioms else ():
            if _alike(wanted, _content(pair[0])):
                yield at, at + 1, wanted
            elif len(pair) == 2 and wanted == _content("".join(pair)):  # "up-time"
                yield at, at + 2, wanted


def _scattered(phrase: _Phrase, sentence: Sentence, part: Range) -> Match | None:
    """The shortest stretch that holds the most of the phrase's content words."""
    hits, found = list(_hits(phrase.stems, sentence, part)), []
    width = len(phrase.words) + _SLACK
    for at, (first, _, _) in enumerate(hits):
        seen = set()
        for _, last, wanted in hits[at : at + width]:
            seen.add(wanted)
            if last - first <= width:
                found.append(Match(first, last, len(seen) / len(phrase.stems)))
    return max(found, key=lambda each: (each.coverage, each.first - each.last), default=None)


def match(text: str, sentence: Sentence, part: Range) -> Match | None:
    """The best match of a phrase in a part of a sentence."""
    phrase = _phrase(text)
    within = sentence.plain[sentence.offsets[part[0]] : sentence.offsets[part[1]]]
    if phrase.words and (at := f" {within}".find(f" {' '.join(phrase.words)} ")) >= 0:
        first = sentence.position(sentence.offsets[part[0]] + at)
        return Match(first, first + len(phrase.words), 1, is_verbatim=True)
    if (found := _scattered(phrase, sentence, part)) is None:
        return None
    opening, _ = clause_around(sentence, found.first, found.last)
    opening = max(opening, found.first - _SUBJECT_REACH)
    # A negative phrase takes the nearest negation as its own, and leaves any other to the frame.
    own = negators(sentence, opening if phrase.is_negative else found.first, found.last)
    clause = [word.text for word in sentence.words[opening : found.last]]
    subjects = {_PARTIES[word] for word in clause if word in _PARTIES}
    party = _PARTIES.get(phrase.words[0])
    is_pronoun = phrase.words[0] in ("it", "this") and is_word("aux", phrase.words[1])
    return found._replace(
        first=min([found.first, *(first for first, _ in own[-1:])]),
        is_opposite=bool(own) != phrase.is_negative,
        is_thin=len(phrase.stems) == 1 and len(phrase.words) > 1,
        is_hedged=not phrase.is_hedged and has("hedge", sentence, opening, found.last),
        is_about_others=party == "we" and bool(subjects) and party not in subjects,
        names_subject=is_pronoun and not {"it", "this", "that"}.intersection(clause),
    )
