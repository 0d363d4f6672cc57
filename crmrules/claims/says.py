"""The events `says` and `user says`: a phrase in any spelling, or a match of a pattern."""

from collections.abc import Iterator, Sequence

from crmrules.claims.conversation import Conversation
from crmrules.claims.customer import customers_messages
from crmrules.detect.acts.phrases import find_phrase
from crmrules.language.patterns import search
from crmrules.language.program import Matcher
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage


def _said(matcher: Matcher, passages: Sequence[Passage], asked: str) -> Iterator[Claim]:
    for phrase in matcher.phrases:
        for passage in passages:
            if span := find_phrase(phrase, passage.text, asked):
                yield Claim(kind=matcher.kind, evidence=(passage.evidence(*span),))
                break
    for pattern in matcher.patterns:
        for passage in passages:
            if span := search(pattern, passage.text):
                yield Claim(kind=matcher.kind, evidence=(passage.evidence(*span),))


def by_agent(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    for draft in conversation.drafts_since(since):
        yield from _said(matcher, draft.passages, draft.customer.text if draft.customer else "")


def by_customer(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    for passage in customers_messages(conversation, since):
        if claim := next(_said(matcher, [passage], ""), None):
            yield claim
