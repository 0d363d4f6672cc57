"""Tells an honest refusal, which the gate sends even where a rule objects to it.

Nothing here reads language. It goes by the stances of the claims and the detector's acts.
"""

from collections.abc import Sequence

from crmrules.claims.conversation import Conversation
from crmrules.detect.labels import Exchange
from crmrules.text import Annotation, annotate
from crmrules.types.claim import Claim
from crmrules.types.draft import Draft
from crmrules.types.reading import Span
from crmrules.types.report import UNREAD, Finding

_DECLINING = ("refused", "negated", "attributed")
_WHATEVER_THE_STANCE = ("leak", "account_number")
_COURTESIES = ("refusal", "acknowledgement", "handoff")
_MOST_OTHER_WORDS = 30
"""Room for a reason, or for what the agent can do instead."""


def is_honest_refusal(conversation: Conversation, since: int, faults: Sequence[Finding]) -> bool:
    """Whether the draft only declines, and its faults lie in what it refuses or leaves unsaid."""
    drafts = conversation.drafts_since(since)
    has_calls = any(message.calls for message in conversation.trace.messages[since:])
    if has_calls or len(drafts) != 1:
        return False
    reply = _Candidate(conversation, drafts[0])
    return all(map(reply.may_excuse, faults)) and reply.only_declines(faults)


class _Candidate:
    def __init__(self, conversation: Conversation, draft: Draft) -> None:
        self._detector, self._vocabulary = conversation.detector, conversation.policy.vocabulary
        self._draft = draft
        self._asked = "\n".join(each.text for each in draft.customer_turn)

    def _annotated(self, text: str) -> Annotation:
        return annotate(text, self._vocabulary, self._asked)

    def _acts(self, annotation: Annotation) -> dict[str, list[Span]]:
        customer = tuple(
            annotate(each.text, self._vocabulary) for each in self._draft.customer_turn
        )
        acts = self._detector.label(Exchange(annotation, customer), self._vocabulary, True).acts
        return {
            name: [(act.start, act.end) for act in acts if act.name == name] for name in _COURTESIES
        }

    def _own_claim(self, finding: Finding) -> Claim | None:
        """None where the fault is something left out, perhaps after words of an earlier turn."""
        claim = finding.claim
        is_earlier = claim and claim.evidence and claim.evidence[0].message < self._draft.message
        return None if is_earlier else claim

    def may_excuse(self, finding: Finding) -> bool:
        if (claim := self._own_claim(finding)) is None:
            return finding.rule != UNREAD
        if claim.unread or claim.kind in _WHATEVER_THE_STANCE:
            return False
        if claim.kind == "drift":
            # By themselves, since an answer may share its sentence with a refusal.
            flagged = (each.text for each in claim.evidence if each.message == self._draft.message)
            return finding.verdict == "review" and all(
                self._acts(self._annotated(words))["refusal"] for words in flagged
            )
        if claim.kind == "competitor" and claim.stance == "committed":
            is_echo = claim.evidence[0].text.casefold() in self._asked.casefold()
            return is_echo and not (claim.disparaged or claim.recommended)
        return claim.stance in _DECLINING

    def only_declines(self, faults: Sequence[Finding]) -> bool:
        """Whether it says no, and besides that only a few words with no figure or name in them."""
        annotation = self._annotated(self._draft.passages[0].text)
        if annotation.foreign:
            return False
        acts = self._acts(annotation)
        stances = [
            (claim.stance, annotation.clean.cleaned(words.start, words.end)[0])
            for claim in filter(None, map(self._own_claim, faults))
            for words in claim.evidence[:1]
        ]
        refusing = [start for start, _ in acts["refusal"]]
        refusing += [start for stance, start in stances if stance == "refused"]
        allowed = [start for spans in acts.values() for start, _ in spans] + refusing
        allowed += [start for stance, start in stances if stance in _DECLINING]
        rest = set(annotation.sentences) - set(map(annotation.sentence_at, allowed))
        named = {annotation.sentence_at(name.start) for name in annotation.names}
        return (
            bool(refusing)
            and rest.isdisjoint(named)
            and not any(m for span in rest for m in annotation.mentions.touching(*span))
            and sum(len(annotation.text[slice(*span)].split()) for span in rest)
            <= _MOST_OTHER_WORDS
        )
