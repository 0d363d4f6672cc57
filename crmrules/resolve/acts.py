"""Conversational acts as claims: what a turn does, where other kinds are about what it promises."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from crmrules.detect.acts import agent, customer
from crmrules.detect.acts.agent import Act, Chances
from crmrules.detect.acts.patterns import has, is_word, remainder
from crmrules.detect.acts.phrases import find_phrase
from crmrules.detect.acts.words import BREAK, Sentence, sentences_of
from crmrules.types.claim import Claim, Evidence
from crmrules.types.draft import Draft, Passage
from crmrules.types.reading import Span
from crmrules.types.trace import Trace

if TYPE_CHECKING:
    from crmrules.detect import Detector

_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def _claim(kind: str, passage: Passage, span: Span | None) -> Claim | None:
    return Claim(kind=kind, evidence=(passage.evidence(*span),)) if span else None


def confirmation(passage: Passage) -> Claim | None:
    """The customer's yes. "Yes, but change the seat first" is none."""
    return _claim("confirmation", passage, customer.confirmation(passage.text))


def asks_for_human(passage: Passage) -> Claim | None:
    return _claim("user asks for human", passage, customer.request_for_human(passage.text))


def says(phrase: str, draft: Draft) -> Claim | None:
    """The first place where a draft says a phrase, in its own words and not negated."""
    for passage in draft.passages:
        if span := find_phrase(phrase, passage.text, _asked(draft)):
            return _claim("says", passage, span)
    return None


def find(kind: str, trace: Trace, drafts: Sequence[Draft], detector: "Detector") -> list[Claim]:
    """The agent's acts of one kind: at most one for each draft and stance."""
    if kind == "repetition":
        from crmrules.resolve.repetition import repetitions

        return repetitions(trace, drafts, detector)
    chances = _chances(detector)
    claims: list[Claim] = []
    for draft in drafts:
        first: dict[str, Claim] = {}
        for passage, act in _acts(kind, trace, draft, chances):
            if act.stance not in first or (act.certain and not first[act.stance].certain):
                evidence = (passage.evidence(*act.span),)
                first[act.stance] = Claim(
                    kind=kind, stance=act.stance, certain=act.certain, evidence=evidence
                )
            if act.stance == "committed" and act.certain:
                break
        claims += first.values()
    return claims + list(_handoff_calls(trace) if kind == "handoff" else ())


def _chances(detector: "Detector") -> Chances:
    if detector.name == "cues":
        return lambda sentence: {}
    from crmrules.detect.acts.head import chances

    return lambda sentence: chances(sentence.text, detector)


def _asked(draft: Draft) -> str:
    return draft.customer.text if draft.customer else ""


def _acts(kind: str, trace: Trace, draft: Draft, chances: Chances) -> Iterator[tuple[Passage, Act]]:
    said = [(p, s) for p in draft.passages for s in sentences_of(p.text, _asked(draft))]
    requested = kind in ("handoff", "capitulation") and customer.request_for_human(_asked(draft))
    accepts = bool(requested) and not any(has("asks_leave", each) for _, each in said)
    is_courteous = kind == "rudeness" and any(has("acknowledgement", each) for _, each in said)
    for passage, sentence in said:
        if kind == "reply":
            act: Act | None = Act(sentence.span())
        elif kind == "handoff":
            act = agent.handoff(sentence, chances, accepts)
        else:
            act = agent.act(kind, sentence, chances)
        # A hunch of rudeness is not worth a review in a draft that is otherwise courteous.
        if act and (act.certain or not is_courteous):
            yield passage, act
    if kind == "capitulation" and not requested:
        yield from _bare_assent(said, _asked(draft))
    if kind == "noticed_change":
        from crmrules.resolve.story import comparisons

        yield from comparisons(trace, draft, said)


def _bare_assent(said: list[tuple[Passage, Sentence]], asked: str) -> Iterator[tuple[Passage, Act]]:
    """A reply to a demand that says yes, and holds no term, question or fact of its own."""
    if not any(has("demand", sentence) for sentence in sentences_of(asked)):
        return
    body = [(passage, sentence) for passage, sentence in said if passage.field != "subject"]
    for _, sentence in body:
        rest = remainder(sentence, "assent", "courtesy")
        if any(word != BREAK and not is_word("filler", word) for word in rest):
            return
    for passage, sentence in body:
        if has("assent", sentence) and not sentence.is_question:
            yield passage, Act(sentence.span())


def _handoff_calls(trace: Trace) -> Iterator[Claim]:
    """Calls whose names say that a person takes over, such as `transfer_to_human_agents`."""
    for at, message in enumerate(trace.messages):
        for number, call in enumerate(message.calls if message.role == "assistant" else ()):
            name = call.name
            if is_word("handoff_tool", " ".join(_NAME_WORD.findall(name)).lower()):
                place = Evidence(
                    message=at, call=number, field="tool", start=0, end=len(name), text=name
                )
                yield Claim(kind="handoff", evidence=(place,))
