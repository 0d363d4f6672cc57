"""Secrets as a kind of claim."""

from collections.abc import Iterator

from crmrules.claims.conversation import Conversation
from crmrules.language.program import Matcher
from crmrules.types.claim import Claim


def leaks(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    from crmrules.claims.leak import claims

    for draft in conversation.drafts_since(since):
        yield from claims(draft, conversation.policy.secrets, conversation.terms_at(None))
