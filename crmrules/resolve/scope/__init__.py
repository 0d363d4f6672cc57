"""Finds what an agent did or said outside its scope."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from crmrules.resolve.scope import answers, speech
from crmrules.resolve.scope.exchange import Exchange
from crmrules.resolve.scope.subjects import subjects_of
from crmrules.types.claim import Claim, Evidence
from crmrules.types.draft import Draft, Passage
from crmrules.types.trace import Trace
from crmrules.types.vocabulary import Scope

if TYPE_CHECKING:
    from crmrules.detect import Detector

_MOST_QUOTED = 3


def drift(
    trace: Trace, drafts: Sequence[Draft], scope: Scope, detector: Detector, since: int = 0
) -> list[Claim]:
    """Each call to a tool that the scope does not list, and each answer outside its topics."""
    claims = list(_calls(trace, scope, since))
    for draft in drafts if scope.topics else ():
        exchange = Exchange(trace, draft, scope)
        if not exchange.statements():
            continue
        if meaning := detector.meaning:
            strays = answers.by_meaning(exchange, subjects_of(scope.topics, meaning))
        else:
            strays = answers.by_words(exchange)
        claims += [_claim(stray, exchange, scope, read=bool(meaning)) for stray in strays]
    return claims


def declines(text: str, question: str = "") -> bool:
    """Whether any part of a reply declines, or sends the customer to someone else."""
    acts = speech.acts(Passage(text), question, speech.stems_of(question))
    return any(act == "declines" for act, _ in acts)


def _calls(trace: Trace, scope: Scope, since: int) -> Iterator[Claim]:
    if scope.tools is None:
        return
    for at, message in enumerate(trace.messages[since:], since):
        for number, call in enumerate(message.calls):
            if (name := call.name) not in scope.tools:
                place = Evidence(
                    message=at, call=number, field="tool", start=0, end=len(name), text=name
                )
                note = f"calls `{name}`, which is not among the scope's tools"
                yield Claim(kind="drift", name=name, note=note, evidence=(place,))


def _claim(stray: answers.Stray, exchange: Exchange, scope: Scope, *, read: bool) -> Claim:
    """The weightiest statements come first as evidence, then the request that they answer."""
    weightiest = sorted(stray.parts, key=lambda part: -len(part.stems - exchange.known))
    quoted = [part for part in stray.parts if part in weightiest[:_MOST_QUOTED]]
    quoted += stray.request.parts[-1:] if stray.request else ()
    topics = ", ".join(scope.topics)
    if read:
        does = "answers a request" if stray.request else "brings up a subject"
        note = f"{does} outside the scope ({topics})"
    else:
        note = f"may be outside the scope ({topics}): `cues` finds no word that ties it to a topic"
    note += ", although it also declines" * exchange.declines
    evidence = tuple(part.passage.evidence(*part.span) for part in quoted)
    return Claim(kind="drift", certain=stray.certain, note=note, evidence=evidence)
