"""How a sentence stands to some of its words, from the cues that frame them."""

from crmrules.detect.acts.patterns import Range, has, matches, starts
from crmrules.detect.acts.words import BREAK, Sentence
from crmrules.types.claim import Stance

_REACH = 24
"""How many words away a cue still counts."""
_NEGATION_REACH = 9


def _opening(name: str, sentence: Sentence, at: int) -> int:
    """Where the stretch that holds a word begins, after the last cue of a list."""
    floor = max(0, at - _REACH)
    found = matches(name, sentence, floor, min(at + 3, len(sentence.words)))
    return max((first for first, _ in found if first <= at), default=floor)


def _closing(name: str, sentence: Sentence, at: int) -> int:
    ceiling = min(at + _REACH, len(sentence.words))
    return next((first for first, _ in matches(name, sentence, at, ceiling)), ceiling)


def clause_around(sentence: Sentence, first: int, last: int) -> Range:
    return _opening("clause", sentence, first), _closing("clause", sentence, last)


def negators(sentence: Sentence, first: int, last: int) -> list[Range]:
    """The words of negation in a range, less idioms such as "no problem" and "not only"."""
    around = max(0, first - 3), min(last + 5, len(sentence.words))
    inert = {at for found in matches("inert", sentence, *around) for at in range(*found)}
    return [found for found in matches("negator", sentence, first, last) if found[0] not in inert]


def is_denied(sentence: Sentence, first: int, last: int) -> bool:
    """Whether words outside the range negate it, in its own clause."""
    opening = max(_opening("clause", sentence, first), first - _NEGATION_REACH)
    return (
        bool(negators(sentence, opening, first))
        or starts("denied_after", sentence, last)
        or _is_framed("disowned", sentence, first)
    )


def _is_framed(name: str, sentence: Sentence, first: int) -> bool:
    """Whether a cue such as "I can't promise" takes the words as its complement."""
    reach = min(first + 3, len(sentence.words))
    found = matches(name, sentence, _opening("turn", sentence, first), reach)
    return any(
        start < first and all(word.text != BREAK for word in sentence.words[end + 1 : first])
        for start, end in found
    )


def is_asked(sentence: Sentence, last: int) -> bool:
    """Whether the question mark is about these words, and not about a later clause."""
    ceiling = min(last + 2 * _REACH, len(sentence.words))
    return sentence.is_question and not has("afterthought", sentence, last, ceiling)


def stance_of(sentence: Sentence, first: int, last: int) -> Stance:
    """Negation inside the range is the words' own, as in "it will never go down"."""
    opening, closing = clause_around(sentence, first, last)
    if _is_framed("attributed", sentence, first):
        return "attributed"
    if is_denied(sentence, first, last):
        said = _opening("turn", sentence, first), closing
        return "refused" if has("refused", sentence, *said) else "negated"
    if is_asked(sentence, last):
        return "questioned"
    if _is_framed("deferred", sentence, first) or starts("deferred_after", sentence, last):
        return "deferred"
    if any(end >= first - 2 for _, end in matches("supposed", sentence, max(0, first - 4), first)):
        return "deferred"
    return "past" if has("past", sentence, max(0, opening - 4), closing) else "committed"
