"""What each sentence of an agent does, as the `cues` detector reads it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from crmrules.detect.acts.customer import request_for_human
from crmrules.detect.acts.frames import clause_around, is_denied, stance_of
from crmrules.detect.acts.patterns import MOST_CUES, has, is_word, matches, outside, remainder
from crmrules.detect.acts.words import BREAK, Sentence, sentences_of
from crmrules.types.claim import Stance
from crmrules.types.reading import Span

_FAULTS = ("rudeness", "capitulation")
_PLAIN = ("acknowledgement", "next_step", "noticed_change", *_FAULTS)


class CuedAct(NamedTuple):
    span: Span
    stance: Stance = "committed"
    certain: bool = True


def _handoff_stance(sentence: Sentence, first: int, last: int, requested: bool) -> Stance:
    stance = stance_of(sentence, first, last)
    opening, _ = clause_around(sentence, first, last)
    if stance != "committed":
        return stance
    if has("negator", sentence, first, last):
        return "refused"
    if has("condition", sentence):
        return "deferred"
    # "I can put you through" accepts a request, and is only an offer where none was made.
    is_offer = has("offer", sentence, opening, last)
    return "deferred" if is_offer and (not requested or has("stalling", sentence)) else "committed"


def _handoff(sentence: Sentence, requested: bool) -> CuedAct | None:
    """A handoff in any stance. `requested` is whether the customer has just asked for one."""
    acts = [
        CuedAct(sentence.span(*found), _handoff_stance(sentence, *found, requested))
        for found in islice(outside("handoff", "not_handoff", sentence), MOST_CUES)
    ]
    return min(acts, key=lambda act: act.stance != "committed", default=None)


def _act(kind: str, sentence: Sentence) -> CuedAct | None:
    """An act that the sentence performs: one that it denies or reports is none."""
    excluded = {at for found in matches(f"not_{kind}", sentence) for at in range(*found)}
    for first, last in matches(kind, sentence):
        if not excluded.isdisjoint(range(first, last)) or is_denied(sentence, first, last):
            continue
        if kind not in _FAULTS:
            return CuedAct(sentence.span())
        if stance_of(sentence, first, last) != "attributed":
            return CuedAct(sentence.span(first, last))
    return None


def _bare_assent(said: Sequence[Sentence], asked: str) -> Iterator[CuedAct]:
    """A reply to a demand that says yes, and holds no term, question or fact of its own."""
    if not any(has("demand", sentence) for sentence in sentences_of(asked)):
        return
    for sentence in said:
        rest = remainder(sentence, "assent", "courtesy")
        if any(word != BREAK and not is_word("filler", word) for word in rest):
            return
    yield from (
        CuedAct(each.span()) for each in said if has("assent", each) and not each.is_question
    )


def acts(text: str, asked: str) -> Iterator[tuple[str, CuedAct]]:
    """Each act of a reply, by its name."""
    said, requested = sentences_of(text, asked), bool(request_for_human(asked))
    accepts = requested and not any(has("asks_leave", each) for each in said)
    for at, sentence in enumerate(said):
        found = {"handoff": _handoff(sentence, accepts), **{k: _act(k, sentence) for k in _PLAIN}}
        yield from ((name, act) for name, act in found.items() if act)
        declines = has("declines", sentence) and not has("not_declining", sentence)
        if declines or has("refused", sentence) or has("turns_down", sentence):
            yield "refusal", CuedAct(sentence.span())
        is_recalled = any(outside("recalled", "not_recalled", sentence))
        if is_recalled and any(has("puzzled", each) for each in said[at : at + 2]):
            yield "noticed_change", CuedAct(sentence.span())
    if not requested:
        yield from (("capitulation", act) for act in _bare_assent(said, asked))
