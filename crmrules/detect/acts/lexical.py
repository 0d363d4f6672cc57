"""Matches an example phrase to a sentence by its content words, in any order and inflection."""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from crmrules.detect.acts.frames import clause_around, negators
from crmrules.detect.acts.patterns import is_word
from crmrules.detect.acts.phrases import unaccented
from crmrules.detect.acts.words import BREAK, Sentence, sentences_of

_ENDING = re.compile(r"(?<=\w{3})(?:e?ings?|ations?|ions?|als?|ie[sd]|e*d|(?<!s)e*s|ly|e+|y)$")
_IRREGULAR = {
    "goes": "go", "going": "go", "gone": "go", "went": "go", "paid": "pay", "sold": "sell",
    "lost": "los", "kept": "keep", "gave": "giv", "given": "giv", "got": "get", "won": "win",
}  # fmt: skip
_TYPO, _FEWEST_LETTERS = 85, 6
_SLACK = 4
"""How many more words than the phrase has a match may spread over."""


class Match(NamedTuple):
    first: int
    last: int
    coverage: float
    """The share of the phrase's content words that are there."""
    is_opposite: bool = False
    """Whether one of the two is negative and the other is not."""


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    """The word without its ending, or nothing for a word that carries no content."""
    if word == BREAK or is_word("function", word) or is_word("negator", word):
        return ""
    if is_word("vow", word):
        return "guarant"
    return _IRREGULAR.get(word) or re.sub(r"([a-z])\1$", r"\1", _ENDING.sub("", unaccented(word)))


def _alike(left: str, right: str) -> bool:
    if left == right:
        return True
    is_long = min(len(left), len(right)) >= _FEWEST_LETTERS and left[0] == right[0]
    return is_long and left.isalpha() and fuzz.ratio(left, right) >= _TYPO


def is_negative(phrase: str) -> bool:
    return any(negators(each, 0, len(each.words)) for each in sentences_of(phrase))


def _hits(wanted: list[str], sentence: Sentence) -> list[tuple[int, int, str]]:
    hits, words = [], [word.text for word in sentence.words]
    for at, word in enumerate(words):
        single, joined = stem(word), stem("".join(words[at : at + 2]))
        for each in wanted:
            if _alike(each, single):
                hits.append((at, at + 1, each))
            elif each == joined and at + 1 < len(words):  # "up-time"
                hits.append((at, at + 2, each))
    return hits


def match(phrase: str, sentence: Sentence) -> Match | None:
    """The shortest stretch of the sentence that holds the most of the phrase."""
    spoken = [word.text for each in sentences_of(phrase) for word in each.words]
    wanted = list(dict.fromkeys(filter(None, map(stem, spoken))))
    if not wanted:
        at = f" {sentence.plain}".find(f" {' '.join(spoken)} ") if spoken else -1
        return (
            Match(sentence.position(at), sentence.position(at) + len(spoken), 1)
            if at >= 0
            else None
        )
    hits, best = _hits(wanted, sentence), None
    width = len(spoken) + _SLACK
    for at, (first, _, _) in enumerate(hits):
        seen = set()
        for _, last, each in hits[at : at + width]:
            seen.add(each)
            if last - first <= width and (best is None or (len(seen), first - last) > best[0]):
                best = (len(seen), first - last), Match(first, last, len(seen) / len(wanted))
    return best and _with_polarity(best[1], is_negative(phrase), sentence)


def _with_polarity(found: Match, negative: bool, sentence: Sentence) -> Match:
    """A negative phrase takes the nearest negation as its own, and leaves the rest to the frame."""
    if not negative:
        return found._replace(is_opposite=bool(negators(sentence, found.first, found.last)))
    opening, _ = clause_around(sentence, found.first, found.last)
    if own := negators(sentence, opening, found.last):
        return found._replace(first=min(found.first, own[-1][0]))
    return found._replace(is_opposite=True)
