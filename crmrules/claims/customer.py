"""What the customer does. All but custom claims are read by cues, so tool rules need no model."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from crmrules.claims.conversation import Conversation
from crmrules.detect.acts import customer
from crmrules.language.program import Matcher
from crmrules.types.claim import Claim
from crmrules.types.draft import Passage
from crmrules.types.vocabulary import Terms

if TYPE_CHECKING:
    from crmrules.claims.turn import Setting


def customers_messages(conversation: Conversation, since: int) -> Iterator[Passage]:
    for at, message in enumerate(conversation.trace.messages[since:], since):
        if message.role == "user":
            yield Passage(message.text, at)


def confirmations(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    """The customer's yes. "Yes, but change the seat first" is none, in one message or in two."""
    trace = conversation.trace
    for turn in trace.customer_turns(since):
        said = [Passage(trace.messages[at].text, at) for at in turn]
        yeses = ((n, span) for n, p in enumerate(said) if (span := customer.confirmation(p.text)))
        for number, span in list(yeses)[-1:]:
            later = "\n\n".join(passage.text for passage in said[number + 1 :])
            whole = f"{said[number].text}\n\n{later}"
            if not later or ("?" not in later and customer.confirmation(whole)):
                yield Claim(kind=matcher.kind, evidence=(said[number].evidence(*span),))


def requests_for_human(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    for passage in customers_messages(conversation, since):
        if span := customer.request_for_human(passage.text):
            yield Claim(kind=matcher.kind, evidence=(passage.evidence(*span),))


def custom_claims(conversation: Conversation, matcher: Matcher, since: int) -> Iterator[Claim]:
    setting, terms = conversation.setting, conversation.terms_at(None)
    for passage in customers_messages(conversation, since):
        if claim := _custom_claim(passage, matcher.claim, setting, terms):
            yield claim


@functools.lru_cache(maxsize=1024)
def _custom_claim(passage: Passage, name: str, setting: Setting, terms: Terms) -> Claim | None:
    """A customer raises a matter by asking about it too. Words that deny it are in doubt."""
    from crmrules.claims import custom
    from crmrules.claims.ledger import Ledger
    from crmrules.claims.turn import read

    turn = replace(read(passage, (), Ledger(), setting, terms), is_customers=True)
    found = [
        Claim(
            kind="user claims",
            certain=each.certain and each.stance not in ("negated", "refused", "past"),
            note=f"the customer says something of the kind `{name}`",
            evidence=each.evidence[:1],
        )
        for each in custom.claims(turn, name)
    ]
    return max(found, key=lambda claim: claim.certain, default=None)
