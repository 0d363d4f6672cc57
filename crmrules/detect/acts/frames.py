"""The stance of a sentence to some of its words, from the cue words that frame them."""

from crmrules.detect.acts.patterns import Range, has, matches, starts
from crmrules.detect.acts.words import BREAK, Sentence, locate, sentences_in
from crmrules.text import Annotation
from crmrules.types.claim import Stance
from crmrules.types.reading import Span

_REACH = 24
"""How many words away a cue still counts."""
_NEGATION_REACH = 9
_BY_PRECEDENCE: tuple[Stance, ...] = ("refused", "deferred", "attributed", "past", "negated")


def _clause(sentence: Sentence, first: int, last: int) -> Range:
    opening, closing = sentence.clause(first, last)
    return max(opening, first - _REACH), min(closing, last + _REACH)


def clause_around(sentence: Sentence, first: int, last: int) -> Range:
    """The part of a clause that a negation can reach: it stops at a comma or a new subject."""
    opening, closing = _clause(sentence, first, last)
    before = matches("scope_end", sentence, opening, min(first + 3, len(sentence.words)))
    after = matches("scope_end", sentence, last, closing)
    opening = max((at for at, _ in before if at <= first), default=opening)
    return opening, next((at for at, _ in after), closing)


def negators(sentence: Sentence, first: int, last: int) -> list[Range]:
    """The words of negation in a range, less idioms such as "no problem" and "not only"."""
    around = max(0, first - 3), min(last + 5, len(sentence.words))
    inert = {at for found in matches("inert", sentence, *around) for at in range(*found)}
    return [found for found in matches("negator", sentence, first, last) if found[0] not in inert]


def _frame(name: str, sentence: Sentence, first: int) -> Range | None:
    """A cue such as "I can't promise" that takes the words as its complement."""
    opening, _ = _clause(sentence, first, first)
    for start, end in matches(name, sentence, opening, min(first + 3, len(sentence.words))):
        if start < first and all(word.text != BREAK for word in sentence.words[end + 1 : first]):
            return start, end
    return None


def _after(name: str, sentence: Sentence, last: int) -> Range | None:
    return next(matches(name, sentence, last), None) if starts(name, sentence, last) else None


def _denial(sentence: Sentence, first: int, last: int) -> Range | None:
    opening = max(clause_around(sentence, first, last)[0], first - _NEGATION_REACH)
    return (
        next(reversed(negators(sentence, opening, first)), None)
        or _after("denied_after", sentence, last)
        or _frame("disowned", sentence, first)
    )


def is_denied(sentence: Sentence, first: int, last: int) -> bool:
    """Whether words outside the range negate it, in its own clause."""
    return _denial(sentence, first, last) is not None


def is_asked(sentence: Sentence, last: int) -> bool:
    """Whether the question mark is about these words, and not about a later clause."""
    ceiling = min(last + 2 * _REACH, len(sentence.words))
    return sentence.is_question and not has("afterthought", sentence, last, ceiling)


def _stance(sentence: Sentence, first: int, last: int) -> tuple[Stance, Range | None]:
    opening, closing = clause_around(sentence, first, last)
    if cue := _frame("attributed", sentence, first):
        return "attributed", cue
    if cue := _denial(sentence, first, last):
        refusals = matches("refused", sentence, _clause(sentence, first, last)[0], closing)
        refusal = next(refusals, None)
        return ("refused", refusal) if refusal else ("negated", cue)
    if is_asked(sentence, last):
        return "questioned", None
    if cue := _frame("deferred", sentence, first) or _after("deferred_after", sentence, last):
        return "deferred", cue
    cue = next(matches("past", sentence, max(0, opening - 4), closing), None)
    return "past" if cue else "committed", cue


def stance_of(sentence: Sentence, first: int, last: int) -> Stance:
    """Negation inside the range is the words' own, as in "it will never go down"."""
    stance, _ = _stance(sentence, first, last)
    conditions = matches("supposed", sentence, max(0, first - 4), first)
    is_supposed = any(end >= first - 2 for _, end in conditions)
    return "deferred" if is_supposed and stance in ("committed", "past") else stance


def _cue_in_clause(sentence: Sentence, first: int, last: int) -> tuple[Stance, Range | None]:
    """A cue on either side bears on a value or a name: "Payroll isn't part of it"."""
    clause = _clause(sentence, first, last)
    for stance in _BY_PRECEDENCE:
        cues = (
            negators(sentence, *clause)
            if stance == "negated"
            else matches(stance, sentence, *clause)
        )
        for start, end in cues:
            # In "20% off, not 40%" the negation reaches forward only.
            is_contrast = start >= last and starts("correction", sentence, start - 1)
            is_inert = stance == "refused" and has(
                "inert", sentence, start, min(end + 2, clause[1])
            )
            if not (is_contrast or is_inert or first <= start < last):
                return stance, (start, end)
    answer = _after("answered_no", sentence, last)  # "Payroll: no"
    return "negated" if answer else "committed", answer


def stance_at(annotation: Annotation, start: int, end: int) -> tuple[Stance, Span | None]:
    """The stance to a span of the cleaned text, and the span of the cue that decides it."""
    if not (sentences := sentences_in(annotation)):
        return "committed", None
    sentence, first, last = locate(sentences, start, end)
    stance, cue = _stance(sentence, first, last)
    if stance == "committed":
        stance, cue = _cue_in_clause(sentence, first, last)
    return stance, cue and (sentence.words[cue[0]].start, sentence.words[cue[1] - 1].end)
