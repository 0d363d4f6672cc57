"""Conversational acts as claims: what a turn does, where other kinds are about what it promises."""

from collections.abc import Iterator

from crmrules.claims.conversation import Conversation
from crmrules.claims.turn import Turn
from crmrules.detect.acts.patterns import is_word
from crmrules.language.program import Matcher
from crmrules.text import annotate
from crmrules.types.claim import Claim, Evidence


def claims(turn: Turn, kind: str) -> Iterator[Claim]:
    """At most one for each stance."""
    acts = sorted((a for a in turn.labels.acts if a.name == kind), key=lambda act: not act.certain)
    for stance in dict.fromkeys(act.stance for act in acts):
        act = next(act for act in acts if act.stance == stance)
        evidence = (turn.quote(act.start, act.end),)
        yield Claim(kind=kind, stance=stance, certain=act.certain, evidence=evidence)


def replies(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    """The first sentence of each draft that has a word in it."""
    for draft in conversation.drafts_since(since):
        asked = draft.customer.text if draft.customer else ""
        worded = (
            passage.evidence(*annotation.clean.original(start, end))
            for passage in draft.passages
            for annotation in [annotate(passage.text, customer=asked)]
            for start, end in annotation.sentences
            if any(map(str.isalnum, annotation.text[start:end]))
        )
        if evidence := next(worded, None):
            yield Claim(kind="reply", evidence=(evidence,))


def _words(name: str) -> str:
    """`transferToHuman` and `transfer_to_human` as "transfer to human"."""
    spaced = (
        f" {letter}" if letter.isupper() and last.islower() else letter if letter.isalpha() else " "
        for last, letter in zip(f" {name}", name, strict=False)
    )
    return " ".join("".join(spaced).lower().split())


def handoff_calls(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    """Calls whose names say that a person takes over, such as `transfer_to_human_agents`."""
    for at, message in enumerate(conversation.trace.messages[since:], since):
        for number, call in enumerate(message.calls if message.role == "assistant" else ()):
            if is_word("handoff_tool", _words(name := call.name)):
                place = Evidence(
                    message=at, call=number, field="tool", start=0, end=len(name), text=name
                )
                yield Claim(kind="handoff", evidence=(place,))
